// The jobs that the page holds, and which of them the view selects, in what order.

/**
 * @typedef {object} Job As in openapi.json.
 * @property {string} id
 * @property {string} scheduler
 * @property {?string} cluster
 * @property {?string} name
 * @property {?string} step
 * @property {?string} user
 * @property {?string} queue
 * @property {string} state
 * @property {?string} native_state
 * @property {?string} outcome
 * @property {?string} reason
 * @property {boolean} stuck
 * @property {?number} exit_status
 * @property {?number} signal
 * @property {?number} array_index
 * @property {?string[]} hosts
 * @property {?string} submit_time
 * @property {?string} start_time
 * @property {?string} end_time
 * @property {?string} stdout
 * @property {?string} stderr
 * @property {?string} work_dir
 * @property {?number} cpus
 * @property {?number} memory_bytes
 * @property {?number} time_limit_seconds
 * @property {?number} elapsed_seconds
 * @property {?number} cpu_seconds
 * @property {?number} peak_memory_bytes
 */
/** @typedef {?(string|number)} Rank Null is a blank, which sorts last either way. */
/** @typedef {{job: Job, number: number, words: string, rank: Rank, isRemoved: boolean}} Entry */

const STATES = ["queued", "held", "running", "suspended", "done", "failed", "ended"];
/** @type {Record<string, string>} */
const OUTCOME_WORDS = {
  success: "done", exit: "failed", signal: "killed", timeout: "timed out", out_of_memory: "out of memory",
  cancelled: "cancelled", node_failure: "node failure", not_started: "not started",
};

/** @param {Job} job @returns {boolean} */
const isWaiting = (job) => job.state === "queued" || job.state === "held";
/** @param {Job} job @returns {boolean} */
const isLive = (job) => STATES.indexOf(job.state) < STATES.indexOf("done");
/** The word that says most. @param {Job} job @returns {string} */
const stateWord = (job) => (job.stuck ? "stuck" : (OUTCOME_WORDS[job.outcome ?? ""] ?? job.state));

/** @param {Job} job @returns {string} */
function reasonOf(job) {
  if (job.reason || job.outcome || job.state !== "ended") return job.reason ?? "";
  return job.start_time ? "left the queue with no record of how it ended" : "left the queue, and was not seen to start";
}

/** Puts job9 before job10. @param {?string} [text] @returns {Rank} */
const natural = (text) => (text ? text.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(12, "0")) : null);

/** By column. @type {Record<string, (job: Job) => Rank>} */
const RANKS = {
  id: () => 0,
  name: (job) => natural(job.name),
  state: (job) => (job.stuck ? "" : `${STATES.indexOf(job.state)} ${stateWord(job)}`),
  exit: (job) => job.exit_status,
  reason: (job) => reasonOf(job).toLowerCase() || null,
  user: (job) => natural(job.user),
  queue: (job) => natural(job.queue),
  hosts: (job) => natural(job.hosts?.[0]),
  submitted: (job) => job.submit_time,
  started: (job) => job.start_time,
  ended: (job) => job.end_time,
};

/** `sort` is a column, after a minus for descending. @param {string} sort @returns {{column: string, direction: number}} */
function orderOf(sort) {
  const column = sort.replace(/^-/, "");
  return Object.hasOwn(RANKS, column) ? { column, direction: column === sort ? 1 : -1 } : orderOf(DEFAULT_VIEW.sort);
}

/** A shell's pattern, as `qshield jobs --name` takes it. @param {string} glob @returns {?RegExp} */
function globExpression(glob) {
  const pieces = [""];
  for (const [part] of glob.matchAll(/\[[!^]?.[^\]]*\]|\\?./gsu)) {
    if (part === "*") pieces.push("");
    else if (part === "?") pieces[pieces.length - 1] += ".";
    else if (/^\[.+\]$/s.test(part)) pieces[pieces.length - 1] += part.replace(/^\[!/, "[^").replaceAll("\\", "\\\\");
    else pieces[pieces.length - 1] += part.replace(/^\\(?=.)/s, "").replace(/[$()*+.?[\\\]^{|}]/, "\\$&");
  }
  // A piece between stars takes its first match for good, so that many stars cannot stall the page.
  const source = pieces.map((piece, index) => (!index ? piece : index < pieces.length - 1 ? `(?=(.*?${piece}))(?:\\${index})` : `.*${piece}`));
  try {
    return new RegExp(`^${source.join("")}$`, "is");
  } catch {
    return null; // such as [z-a]
  }
}

/** Each word must be somewhere in the job's text, or be a pattern for its whole name. @param {string} search @returns {(entry: Entry) => boolean} */
function searchFor(search) {
  const terms = (search.toLowerCase().match(/\S+/g) ?? []).map((word) => ({ word, glob: /[*?[]/.test(word) ? globExpression(word) : null }));
  return ({ job, words }) => terms.every(({ word, glob }) => words.includes(word) || glob?.test(job.name ?? ""));
}

/** A waiting job that has no queue yet may get any. @param {Job} job @param {string} queue @returns {boolean} */
const isInQueue = (job, queue) => (job.queue ? job.queue === queue || job.queue.split(",").includes(queue) : isWaiting(job));

/** @param {Job} job @returns {string} */
const stepOf = (job) => job.step || job.name || "(no name)";

class JobList {
  /** @type {Map<string, Entry>} */ entries = new Map();
  /** @type {Entry[]} */ sorted = [];
  order = orderOf(DEFAULT_VIEW.sort);
  isComplete = false;
  /** @type {() => void} */ onChange = () => {};

  /** @param {Job} job @returns {void} */
  put(job) {
    const key = `${job.scheduler} ${job.id}`;
    const entry = {
      job,
      number: parseInt(job.id, 10),
      words: [job.id, job.name, job.hosts, job.reason].join(" ").toLowerCase(),
      rank: RANKS[this.order.column](job),
      isRemoved: false,
    };
    const known = this.entries.get(key);
    if (known) {
      Object.assign(known, entry);
    } else {
      this.entries.set(key, entry);
      this.sorted.push(entry);
    }
    this.onChange();
  }

  /** @param {Job} job @returns {void} */
  remove(job) {
    const key = `${job.scheduler} ${job.id}`;
    const known = this.entries.get(key);
    if (known) known.isRemoved = true;
    this.entries.delete(key);
    this.onChange();
  }

  /** Removes the jobs that a complete listing did not put again. @param {Set<Job>} listed @returns {void} */
  keepOnly(listed) {
    for (const { job } of this.entries.values()) if (!listed.has(job)) this.remove(job);
    this.isComplete = true;
    this.onChange();
  }

  /** The order is kept between calls, as sorting what is almost sorted is cheap. @param {string} sort @returns {void} */
  sortBy(sort) {
    const { column, direction } = orderOf(sort);
    this.sorted = this.sorted.filter((entry) => !entry.isRemoved);
    if (column !== this.order.column) for (const entry of this.sorted) entry.rank = RANKS[column](entry.job);
    this.order = { column, direction };
    this.sorted.sort((a, b) => {
      if (a.rank === b.rank) return direction * (a.number - b.number || (a.job.array_index ?? 0) - (b.job.array_index ?? 0));
      return a.rank === null ? 1 : b.rank === null ? -1 : a.rank < b.rank ? -direction : direction;
    });
  }

  /** The counts obey every filter but those that they set. @param {View} view @returns {{shown: Entry[], counts: Record<string, number>}} */
  select(view) {
    const states = view.state.split(",").filter(Boolean);
    const isFound = searchFor(view.search);
    const counts = Object.fromEntries(["all", "stuck", ...STATES].map((state) => [state, 0]));
    const shown = this.sorted.filter((entry) => {
      const { job } = entry;
      if (view.queue && !isInQueue(job, view.queue)) return false;
      if (view.outcome && job.outcome !== view.outcome) return false;
      if (view.step && stepOf(job) !== view.step) return false;
      if (view.user && job.user !== view.user) return false;
      if (!isFound(entry)) return false;
      counts.all++;
      counts[job.state]++;
      if (job.stuck) counts.stuck++;
      return (!states.length || states.includes(job.state)) && (!view.stuck || job.stuck);
    });
    return { shown, counts };
  }

  /** The distinct values of a member, sorted. @param {"queue"|"user"|"outcome"} member @returns {string[]} */
  valuesOf(member) {
    const values = new Set();
    for (const { job } of this.sorted) values.add(job[member] ?? "");
    return [...new Set([...values].flatMap((value) => value.split(",")))].filter(Boolean).sort();
  }
}

const jobs = new JobList();
