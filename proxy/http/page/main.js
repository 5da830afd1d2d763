// Reads all jobs once, follows the events, and draws what the address selects.

const JOBS_PER_REQUEST = 10000;
const REDRAW_MILLISECONDS = 200;
const ACTIVITY_MILLISECONDS = 2000;
const SHORTEST_PAUSE_MILLISECONDS = 250;
const LONGEST_PAUSE_MILLISECONDS = 4000;

const table = new JobTable();
const details = new JobDetails();
const feed = { token: "", lastEventId: "", isLoaded: false };
let redrawTimer = 0;

/** @param {boolean} isNewView @returns {void} */
function draw(isNewView) {
  clearTimeout(redrawTimer);
  redrawTimer = 0;
  const { view } = address;
  jobs.sortBy(view.sort);
  const { shown, counts } = jobs.select(view);
  element("activity").hidden = element("refresh").hidden = link.isService;
  drawCounts(view, counts);
  drawFilters(view, shown.length);
  element("steps").hidden = view.view !== "steps";
  element("scroller").hidden = view.view === "steps";
  if (view.view === "steps") drawSteps(shown);
  else table.show(shown, isNewView);
  details.show(view.job);
}

/** @returns {Promise<void>} */
async function loadJobs() {
  /** @type {Set<Job>} */
  const listed = new Set();
  for (let cursor = ""; ; ) {
    /** @type {{jobs: Job[], next: ?string}} */
    const page = await link.json(`v1/jobs?limit=${JOBS_PER_REQUEST}${cursor}`);
    for (const job of page.jobs) {
      jobs.put(job);
      listed.add(job);
    }
    if (!page.next) break;
    cursor = `&cursor=${encodeURIComponent(page.next)}`;
  }
  const isFirst = !jobs.isComplete;
  jobs.keepOnly(listed);
  feed.isLoaded = true;
  draw(isFirst);
  details.load();
}

/** Events that come while the jobs load are read afterwards, and end at the same state. @returns {Promise<void>} */
async function followEvents() {
  // Another token means another proxy, which may see other schedulers.
  if (feed.token !== link.token) Object.assign(feed, { token: link.token, lastEventId: "", isLoaded: false });
  const response = await link.ask("v1/events", "GET", feed.lastEventId ? { "Last-Event-ID": feed.lastEventId } : {});
  for await (const event of eventsOf(response)) {
    feed.lastEventId = event.id || feed.lastEventId;
    if (event.name === "reset") feed.isLoaded = false;
    else if (event.name === "removed") jobs.remove(JSON.parse(event.data).job);
    else if (event.name === "state" || event.name === "details") jobs.put(JSON.parse(event.data).job);
    else if (event.name === "roster") notice.hear(JSON.parse(event.data));
    if (event.name === "roster" && !feed.isLoaded && notice.freshness?.age != null) await loadJobs();
  }
}

/** @returns {Promise<void>} */
async function stayConnected() {
  for (let pause = 0; ; await sleep(pause)) {
    let { requests } = link;
    const error = await link.connect()
      .then(() => {
        ({ requests } = link);
        return followEvents();
      })
      .catch((/** @type {Error} */ caught) => caught);
    pause = notice.trouble ? Math.min(2 * pause, LONGEST_PAUSE_MILLISECONDS) : SHORTEST_PAUSE_MILLISECONDS;
    if (requests !== link.requests && link.isTrusted) continue; // a new token was given meanwhile
    notice.trouble = error instanceof Refusal ? error.message : UNREACHABLE;
    notice.draw();
    if (error instanceof Refusal && link.isTrusted && error.status !== 401) link.trust(link.token);
    else link.distrust();
  }
}

/** It is also the heartbeat: any answer shows that the proxy is there. @returns {Promise<void>} */
async function followActivity() {
  for (; ; await sleep(ACTIVITY_MILLISECONDS)) {
    notice.unansweredSince = Date.now();
    const timer = setTimeout(() => link.distrust(), GIVE_UP_MILLISECONDS);
    await link.json("v1/activity").then(drawChart, () => {});
    clearTimeout(timer);
    notice.unansweredSince = 0;
  }
}

/** @returns {Promise<void>} */
async function refreshNow() {
  notice.refusal = await link.ask("v1/refresh", "POST").then(
    () => "",
    (error) => (error instanceof Refusal ? error.message : ""),
  );
  notice.draw();
}

/** @param {View} view @returns {string} */
const selectionOf = (view) => JSON.stringify({ ...view, job: "", log: "" });

jobs.onChange = () => {
  redrawTimer ||= window.setTimeout(() => draw(false), REDRAW_MILLISECONDS);
};
address.onChange = (/** @type {View} */ before) => draw(selectionOf(before) !== selectionOf(address.view));
address.onToken = (/** @type {string} */ token) => link.trust(token);
window.onhashchange = () => address.read();
element("refresh").onclick = refreshNow;
setUpControls();
address.read();
setInterval(() => {
  notice.draw();
  if (details.id) details.draw();
}, 1000);
stayConnected();
followActivity();
