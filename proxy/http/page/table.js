// The jobs: their counts, and a table that holds only the rows in sight.

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} scheduler
 * @property {?string} name
 * @property {?string} queue
 * @property {string} state
 * @property {?string} native_state
 * @property {?number} exit_status
 * @property {?number} array_index
 * @property {?string[]} hosts
 * @property {?string} submit_time
 * @property {?string} start_time
 * @property {?string} end_time
 */
/** @typedef {{job: Job, number: number, words: string, rank: string|number, removed: boolean}} Entry */
/** @typedef {{title: string, width: string, text: (job: Job) => string, rank: (job: Job) => string|number}} Column */

const STATES = ["queued", "held", "running", "suspended", "done", "failed", "ended"];
const ROW_PIXELS = 30;
const TALLEST_PIXELS = 8e6; // browsers cap an element's height
const REDRAW_MILLISECONDS = 200;

/** @param {string} id @returns {HTMLElement} */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {number} count @returns {string} */
const figure = (count) => count.toLocaleString();

/** Spells out control characters, and those that would reorder the text. @param {?string} text @returns {string} */
const visible = (text) =>
  (text ?? "").replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });

/** Puts job9 before job10. @param {?string} text @returns {string} */
const natural = (text) => (text ?? "").toLowerCase().replace(/\d+/g, (digits) => digits.padStart(12, "0"));

const TIME_FORMAT = new Intl.DateTimeFormat(undefined, {
  month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23",
});

/** @param {string} title @param {"submit_time"|"start_time"|"end_time"} field @returns {Column} */
const timeColumn = (title, field) => ({
  title,
  width: "145px",
  text: (job) => (job[field] ? TIME_FORMAT.format(new Date(job[field] ?? 0)) : ""),
  rank: (job) => job[field] ?? "",
});

/** @type {Column[]} */
const COLUMNS = [
  { title: "Id", width: "", text: (job) => visible(job.id), rank: () => 0 },
  { title: "Name", width: "", text: (job) => visible(job.name), rank: (job) => natural(job.name) },
  { title: "State", width: "160px", text: (job) => job.state, rank: (job) => STATES.indexOf(job.state) },
  { title: "Exit", width: "65px", text: (job) => String(job.exit_status ?? ""), rank: (job) => job.exit_status ?? -1e9 },
  { title: "Queue", width: "100px", text: (job) => visible(job.queue), rank: (job) => job.queue ?? "" },
  { title: "Hosts", width: "110px", text: (job) => visible(job.hosts?.join(", ") ?? ""), rank: (job) => natural(job.hosts?.[0] ?? "") },
  timeColumn("Submitted", "submit_time"),
  timeColumn("Started", "start_time"),
  timeColumn("Ended", "end_time"),
];

class JobTable {
  /** @type {Map<string, Entry>} */ entries = new Map();
  /** @type {Entry[]} */ sorted = [];
  /** @type {Entry[]} */ shown = [];
  /** @type {Set<string>} */ states = new Set();
  column = COLUMNS[0];
  direction = -1;
  redrawTimer = 0;
  isComplete = false;
  search = /** @type {HTMLInputElement} */ (element("search"));
  queue = /** @type {HTMLSelectElement} */ (element("queue"));
  scroller = element("scroller");

  constructor() {
    for (const state of ["all", ...STATES]) this.addCount(state);
    for (const column of COLUMNS) this.addHeading(column);
    this.search.oninput = this.queue.onchange = () => this.showFromTop();
    this.scroller.onscroll = () => this.drawRows();
    new ResizeObserver(() => this.drawRows()).observe(this.scroller);
    this.update();
  }

  /** @param {string} state @returns {void} */
  addCount(state) {
    const button = element("counts").appendChild(document.createElement("button"));
    button.dataset.state = state;
    button.append(document.createElement("b"), state);
    button.onclick = () => {
      if (state === "all") this.states.clear();
      else if (!this.states.delete(state)) this.states.add(state);
      this.showFromTop();
    };
  }

  /** @param {Column} column @returns {void} */
  addHeading(column) {
    const heading = element("columns").appendChild(document.createElement("th"));
    heading.style.width = column.width;
    const button = heading.appendChild(document.createElement("button"));
    button.textContent = column.title;
    button.onclick = () => {
      this.direction = this.column === column ? -this.direction : 1;
      this.column = column;
      for (const entry of this.sorted) entry.rank = column.rank(entry.job);
      this.scroller.scrollTop = 0;
      this.update();
    };
  }

  /** @param {Job} job @returns {void} */
  put(job) {
    const key = `${job.scheduler} ${job.id}`;
    const entry = {
      job,
      number: parseInt(job.id, 10),
      words: `${job.id} ${job.name ?? ""} ${job.hosts ?? ""}`.toLowerCase(),
      rank: this.column.rank(job),
      removed: false,
    };
    const known = this.entries.get(key);
    if (known) {
      Object.assign(known, entry);
    } else {
      this.entries.set(key, entry);
      this.sorted.push(entry);
    }
    this.updateSoon();
  }

  /** @param {Job} job @returns {void} */
  remove(job) {
    const key = `${job.scheduler} ${job.id}`;
    const known = this.entries.get(key);
    if (known) known.removed = true;
    this.entries.delete(key);
    this.updateSoon();
  }

  /** Removes the jobs that a complete listing did not put again. @param {Set<Job>} listed @returns {void} */
  keepOnly(listed) {
    for (const { job } of this.sorted) if (!listed.has(job)) this.remove(job);
    this.isComplete = true;
    this.updateSoon();
  }

  /** @returns {void} */
  updateSoon() {
    this.redrawTimer ||= window.setTimeout(() => this.update(), REDRAW_MILLISECONDS);
  }

  /** The order is kept between updates, as sorting what is almost sorted is cheap. @returns {void} */
  update() {
    clearTimeout(this.redrawTimer);
    this.redrawTimer = 0;
    this.sorted = this.sorted.filter((entry) => !entry.removed);
    this.sorted.sort((a, b) => {
      const byRank = a.rank < b.rank ? -1 : a.rank > b.rank ? 1 : 0;
      return this.direction * (byRank || a.number - b.number || (a.job.array_index ?? 0) - (b.job.array_index ?? 0));
    });
    COLUMNS.forEach((column, index) => {
      const heading = element("columns").children[index];
      if (column === this.column) heading.setAttribute("aria-sort", this.direction > 0 ? "ascending" : "descending");
      else heading.removeAttribute("aria-sort");
    });
    this.drawQueues();
    this.fitIds();
    this.show();
  }

  /** An id may hold a task's index and a server's name. @returns {void} */
  fitIds() {
    const longest = this.sorted.reduce((length, { job }) => Math.max(length, job.id.length), 0);
    /** @type {HTMLElement} */ (element("columns").children[0]).style.width = `${Math.min(Math.max(longest, 5), 28) + 3}ch`;
  }

  /** @returns {void} */
  drawQueues() {
    const chosen = this.queue.value;
    const names = new Set(["", chosen]);
    for (const { job } of this.sorted) names.add(job.queue ?? "");
    const queues = [...names].sort();
    if (queues.join("\n") === [...this.queue.options].map((option) => option.value).join("\n") && this.queue.length) return;
    this.queue.replaceChildren(...queues.map((name) => new Option(name ? visible(name) : "all", name)));
    this.queue.value = chosen;
  }

  /** @returns {void} */
  showFromTop() {
    this.scroller.scrollTop = 0;
    this.show();
  }

  /** @returns {void} */
  show() {
    const text = this.search.value.trim().toLowerCase();
    const queue = this.queue.value;
    /** @type {Record<string, number>} */
    const counts = Object.fromEntries([["all", this.sorted.length], ...STATES.map((state) => [state, 0])]);
    this.shown = this.sorted.filter(({ job, words }) => {
      counts[job.state]++;
      return (!this.states.size || this.states.has(job.state)) && (!queue || job.queue === queue) && words.includes(text);
    });
    const knowsNothing = !this.isComplete && !this.sorted.length;
    for (const button of element("counts").querySelectorAll("button")) {
      const state = button.dataset.state ?? "all";
      button.children[0].textContent = knowsNothing ? "–" : figure(counts[state]);
      button.setAttribute("aria-pressed", String(state === "all" ? !this.states.size : this.states.has(state)));
    }
    const part = this.shown.length < this.sorted.length ? `${figure(this.shown.length)} of ` : "";
    const noun = this.sorted.length === 1 ? "job" : "jobs";
    const summary = this.isComplete ? `${part}${figure(this.sorted.length)} ${noun}` : knowsNothing ? "" : "Loading…";
    if (element("shown").textContent !== summary) element("shown").textContent = summary;
    element("empty").hidden = !this.isComplete || this.shown.length > 0;
    element("empty").textContent = this.sorted.length ? "No job matches the filters." : "You have no jobs.";
    element("jobs").setAttribute("aria-rowcount", String(this.shown.length + 1));
    element("extent").style.height = `${Math.min((this.shown.length + 1) * ROW_PIXELS, TALLEST_PIXELS)}px`;
    this.drawRows();
  }

  /** @returns {void} */
  drawRows() {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    const room = Math.floor(clientHeight / ROW_PIXELS) - 1;
    const scrolled = Math.min(scrollTop / Math.max(scrollHeight - clientHeight, 1), 1);
    const first = Math.round(scrolled * Math.max(this.shown.length - room, 0));
    const rows = this.shown.slice(first, first + room).map(({ job }, index) => {
      const row = document.createElement("tr");
      row.setAttribute("aria-rowindex", String(first + index + 2));
      for (const column of COLUMNS) {
        const cell = row.insertCell();
        cell.textContent = cell.title = column.text(job);
        if (column.title === "State") {
          cell.dataset.state = job.state;
          cell.title = visible(job.native_state);
          // Such as Eqw or TIMEOUT, which say more than our word does.
          if (cell.title.toLowerCase() !== job.state) cell.dataset.native = cell.title;
        }
      }
      return row;
    });
    // Left alone if nothing in sight changed, so that a selection of text survives.
    if (rows.map((row) => row.outerHTML).join("") !== element("rows").innerHTML) element("rows").replaceChildren(...rows);
  }
}
