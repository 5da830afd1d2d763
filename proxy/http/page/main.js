// Talks to the proxy: reads all jobs once, then follows the events.

/** @typedef {{age: ?number, stale: boolean, problem?: ?string}} Freshness */
/** @typedef {{name: string, id: string, data: string}} ServerEvent */

const JOBS_PER_REQUEST = 10000;
const ACTIVITY_MILLISECONDS = 5000;
const LONGEST_PAUSE_MILLISECONDS = 15000;

const table = new JobTable();
const link = {
  /** @type {?Freshness} */ freshness: null,
  heardAt: 0,
  trouble: "",
  refusal: "", // of a refresh
  lastEventId: "",
  loaded: false,
};

class Refusal extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** The token comes in the fragment, which no server or log sees, and is then taken out of sight. @returns {void} */
function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  sessionStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname);
}

/** @param {string} path @param {string} [method] @param {Record<string, string>} [headers] @returns {Promise<Response>} */
async function ask(path, method = "GET", headers = {}) {
  const authorization = `Bearer ${sessionStorage.getItem("token")}`;
  const response = await fetch(path, { method, headers: { ...headers, Authorization: authorization } });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).detail);
  return response;
}

/** @param {number} seconds @returns {string} */
function inWords(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

/** @returns {void} */
function drawFreshness() {
  const { freshness, heardAt, trouble, refusal } = link;
  const age = freshness?.age == null ? "" : inWords(freshness.age + (Date.now() - heardAt) / 1000);
  element("freshness").textContent = age ? `Scheduler asked ${age} ago` : trouble ? "" : "Asking the scheduler…";
  const cause = trouble || (freshness?.stale ? (freshness.problem ?? "The scheduler has not answered yet.") : "");
  const notice = cause && age ? `These jobs may be out of date. ${cause}` : cause || refusal;
  if (element("notice").textContent !== notice) element("notice").textContent = notice;
  element("notice").hidden = !notice;
}

/** @returns {Promise<void>} */
async function loadJobs() {
  /** @type {Set<Job>} */
  const listed = new Set();
  for (let cursor = ""; ; ) {
    /** @type {{jobs: Job[], next: ?string}} */
    const page = await (await ask(`v1/jobs?limit=${JOBS_PER_REQUEST}${cursor}`)).json();
    for (const job of page.jobs) {
      table.put(job);
      listed.add(job);
    }
    if (!page.next) break;
    cursor = `&cursor=${page.next}`;
  }
  table.keepOnly(listed);
  link.loaded = true;
}

/** EventSource cannot send a token. @param {Response} response @returns {AsyncGenerator<ServerEvent>} */
async function* eventsOf(response) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let rest = "", part; !(part = await reader.read()).done; ) {
      const blocks = (rest + part.value).split("\n\n");
      rest = blocks.pop() ?? "";
      for (const block of blocks) {
        const fields = new Map(block.split("\n").map((line) => [line.split(":", 1)[0], line.slice(line.indexOf(":") + 2)]));
        yield { name: fields.get("event") ?? "", id: fields.get("id") ?? "", data: fields.get("data") ?? "" };
      }
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

/** Events that come while the jobs load are read afterwards, and end at the same state. @returns {Promise<void>} */
async function followEvents() {
  const response = await ask("v1/events", "GET", link.lastEventId ? { "Last-Event-ID": link.lastEventId } : {});
  for await (const event of eventsOf(response)) {
    link.lastEventId = event.id || link.lastEventId;
    if (event.name === "reset") link.loaded = false;
    else if (event.name === "removed") table.remove(JSON.parse(event.data).job);
    else if (event.name === "state" || event.name === "details") table.put(JSON.parse(event.data).job);
    if (event.name !== "roster") continue;
    Object.assign(link, { freshness: JSON.parse(event.data), heardAt: Date.now(), trouble: "", refusal: "" });
    drawFreshness();
    if (!link.loaded && link.freshness?.age != null) await loadJobs();
  }
}

/** @returns {Promise<void>} */
async function stayConnected() {
  for (let pause = 500; ; pause = link.trouble ? Math.min(2 * pause, LONGEST_PAUSE_MILLISECONDS) : 500) {
    await followEvents().catch((/** @type {Error} */ error) => {
      if (!(error instanceof Refusal)) link.trouble = "The proxy cannot be reached. If it has stopped, run “qshield dashboard” again.";
      else if (error.status === 401) link.trouble = "This page needs a token. Run “qshield dashboard” and open the address that it prints.";
      else link.trouble = error.message;
    });
    drawFreshness();
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/** A failure here shows in the stream of events too, which reports it. @returns {Promise<void>} */
async function followActivity() {
  await ask("v1/activity").then(async (response) => drawChart(await response.json()), () => {});
  setTimeout(followActivity, ACTIVITY_MILLISECONDS);
}

/** @returns {Promise<void>} */
async function refreshNow() {
  link.refusal = await ask("v1/refresh", "POST").then(
    () => "",
    (/** @type {Error} */ error) => (error instanceof Refusal ? error.message : ""),
  );
  drawFreshness();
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

element("refresh").onclick = refreshNow;
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target === table.search) return;
  event.preventDefault();
  table.search.focus();
};
window.onhashchange = takeToken;
takeToken();
setUpTheme();
setInterval(drawFreshness, 1000);
stayConnected();
followActivity();
