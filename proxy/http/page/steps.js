// A pipeline's progress: a line for each step.

/** @typedef {{name: string, firstNumber: number, total: number, ended: number, counts: Record<string, number>}} Step */

const MOST_STEPS = 300;
const BAR_ORDER = ["done", "failed", "ended", "running", "suspended", "stuck", "held", "queued"];

/** In the order of their first jobs. @param {Entry[]} entries @returns {Step[]} */
function stepsOf(entries) {
  /** @type {Map<string, Step>} */
  const steps = new Map();
  for (const { job, number } of entries) {
    const name = stepOf(job);
    const step = steps.get(name) ?? { name, firstNumber: number, total: 0, ended: 0, counts: {} };
    const state = job.stuck ? "stuck" : job.state;
    step.firstNumber = Math.min(step.firstNumber, number);
    step.total++;
    if (!isLive(job)) step.ended++;
    step.counts[state] = (step.counts[state] ?? 0) + 1;
    steps.set(name, step);
  }
  return [...steps.values()].sort((a, b) => a.firstNumber - b.firstNumber);
}

/** @param {Step} step @returns {HTMLElement[]} */
function partsOfStep(step) {
  const bar = make("span", "bar");
  const legend = make("span", "legend");
  for (const state of BAR_ORDER.filter((each) => step.counts[each])) {
    const part = bar.appendChild(make("span", ""));
    const words = make("span", "", `${figure(step.counts[state])} ${state}`);
    part.dataset.state = words.dataset.state = state;
    part.style.flexGrow = String(step.counts[state]);
    legend.append(words, " ");
  }
  return [nameElement(step.name), make("span", "progress", `${figure(step.ended)} of ${figure(step.total)} ended`), bar, legend];
}

/** The buttons stay and their parts change, so that the focus stays too. @param {Entry[]} entries @returns {void} */
function drawSteps(entries) {
  const steps = stepsOf(entries);
  const list = element("step-list");
  const drawn = steps.slice(0, MOST_STEPS);
  drawn.forEach((step, index) => {
    const button = /** @type {HTMLElement} */ (list.children[index] ?? list.appendChild(make("button", "")));
    button.onclick = () => address.change({ view: "jobs", step: step.name }, "pushState");
    setChildren(button, partsOfStep(step));
  });
  while (list.children.length > drawn.length) list.lastElementChild?.remove();
  const more = steps.length - drawn.length;
  setText("more-steps", more ? `And ${counted(more, "more step")}. Search to find one.` : "");
}
