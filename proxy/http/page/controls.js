// The counts, filters and switches above the jobs.

const searchBox = /** @type {HTMLInputElement} */ (element("search"));
const CHOICES = /** @type {const} */ (["queue", "user", "outcome"]);

/** @param {string} state @returns {void} */
function toggleState(state) {
  const states = new Set(address.view.state.split(",").filter(Boolean));
  if (!states.delete(state)) states.add(state);
  address.change(state === "all" ? { state: "", stuck: "" } : { state: [...states].join(",") });
}

/** @returns {void} */
function setUpTheme() {
  const choice = /** @type {HTMLSelectElement} */ (element("theme"));
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    localStorage.setItem("theme", choice.value);
    document.documentElement.dataset.theme = choice.value !== "system" ? choice.value : dark.matches ? "dark" : "light";
  };
  choice.value = localStorage.getItem("theme") ?? "system";
  choice.onchange = dark.onchange = apply;
  apply();
}

/** @returns {void} */
function setUpControls() {
  for (const state of ["all", ...STATES]) {
    const button = element("counts").appendChild(make("button", "", make("b", ""), state));
    button.dataset.state = state;
    button.onclick = () => toggleState(state);
  }
  for (const name of CHOICES) element(name).onchange = () => address.change({ [name]: /** @type {HTMLSelectElement} */ (element(name)).value });
  for (const view of ["jobs", "steps"]) element(`view-${view}`).onclick = () => address.change({ view, step: "" }, "pushState");
  element("stuck").onclick = () => address.change({ stuck: address.view.stuck ? "" : "true", state: "" });
  element("step").onclick = () => address.change({ step: "" });
  searchBox.oninput = () => address.change({ search: searchBox.value });
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target === searchBox || element("details").matches("[open]")) return;
    event.preventDefault();
    searchBox.focus();
  };
  setUpTheme();
}

/** @param {View} view @param {Record<string, number>} counts @returns {void} */
function drawCounts(view, counts) {
  const knowsNothing = !jobs.isComplete && !jobs.sorted.length;
  for (const button of element("counts").querySelectorAll("button")) {
    const state = button.dataset.state ?? "all";
    button.children[0].textContent = knowsNothing ? "–" : shortFigure(counts[state]);
    button.title = `${figure(counts[state])} ${state}`;
    button.setAttribute("aria-pressed", String(state === "all" ? !view.state && !view.stuck : view.state.split(",").includes(state)));
  }
  setText("stuck", `${figure(counts.stuck)} stuck`);
  element("stuck").hidden = !counts.stuck && !view.stuck;
  element("stuck").setAttribute("aria-pressed", String(Boolean(view.stuck)));
}

/** A menu with nothing to choose from is hidden. Returns whether it is shown. @param {typeof CHOICES[number]} name @param {string} chosen @returns {boolean} */
function drawChoice(name, chosen) {
  const menu = /** @type {HTMLSelectElement} */ (element(name));
  const values = jobs.valuesOf(name);
  /** @param {string} value @returns {string} */
  const label = (value) => (!value ? `Any ${name}` : name === "outcome" ? value.replaceAll("_", " ") : value);
  setChildren(menu, [...new Set(["", ...values, chosen])].map((value) => new Option(visible(label(value)), value)));
  menu.value = chosen;
  menu.hidden = !chosen && values.length < (name === "user" ? 2 : 1);
  return !menu.hidden;
}

/** @param {View} view @param {number} shown @returns {void} */
function drawFilters(view, shown) {
  const total = jobs.sorted.length;
  if (searchBox.value !== view.search) searchBox.value = view.search;
  for (const name of CHOICES) element("jobs").classList.toggle(`has-${name}`, drawChoice(name, view[name]));
  for (const each of ["jobs", "steps"]) element(`view-${each}`).setAttribute("aria-pressed", String((each === "steps") === (view.view === "steps")));
  setText("step", visible(view.step));
  element("step").hidden = !view.step;
  const part = shown < total ? `${figure(shown)} of ` : "";
  setText("shown", jobs.isComplete ? part + counted(total, "job") : total ? "Loading…" : "");
  setText("empty", total ? "No job matches the filters." : link.isService ? "There are no jobs." : "You have no jobs.");
  element("empty").hidden = !jobs.isComplete || shown > 0;
}
