// One job in full, in a dialog.

/** @param {?string} from @param {?string} to @returns {?number} */
const secondsBetween = (from, to) => (from && to ? (Date.parse(to) - Date.parse(from)) / 1000 : null);

/** @param {Job} job @returns {?number} */
const elapsedOf = (job) => job.elapsed_seconds ?? secondsBetween(job.start_time, isLive(job) ? new Date().toISOString() : job.end_time);

/** Such as "3 GiB of 4 GiB (75%)". @param {?number} used @param {?number} granted @param {(value: number) => string} spell @returns {string} */
function usageText(used, granted, spell) {
  if (used == null) return granted ? `${spell(granted)} asked for` : "";
  return granted ? `${spell(used)} of ${spell(granted)} (${Math.round((100 * used) / granted)}%)` : spell(used);
}

/** Those that are empty are not shown. @param {Job} job @returns {[string, string][]} */
function factsOf(job) {
  const elapsed = elapsedOf(job);
  const waited = secondsBetween(job.submit_time, job.start_time);
  const cpuGranted = job.cpu_seconds == null ? null : (elapsed ?? 0) * (job.cpus ?? 0);
  return [
    ["Exit status", job.signal ? `signal ${job.signal}` : String(job.exit_status ?? "")],
    ["User", job.user ?? ""],
    ["Scheduler", [job.scheduler, job.cluster].filter(Boolean).join(", ")],
    ["Queue", job.queue ?? ""],
    ["Hosts", job.hosts?.join(", ") ?? ""],
    ["Submitted", timeText(job.submit_time)],
    ["Started", timeText(job.start_time) + (waited ? `, after ${durationText(waited)}` : "")],
    ["Ended", timeText(job.end_time)],
    ["Run time", usageText(elapsed, job.time_limit_seconds, durationText)],
    ["CPUs", String(job.cpus ?? "")],
    ["CPU time", usageText(job.cpu_seconds, cpuGranted, durationText)],
    ["Memory", usageText(job.peak_memory_bytes, job.memory_bytes, sizeText)],
    ["Folder", job.work_dir ?? ""],
  ];
}

class JobDetails {
  id = "";
  /** @type {?Job} */ job = null;
  problem = "";
  usualStream = "";
  log = new LogView();
  dialog = /** @type {HTMLDialogElement} */ (element("details"));

  constructor() {
    const close = () => address.change({ job: "", log: "" });
    // A browser may skip `cancel` on Escape, and `close` comes only after the next keys.
    this.dialog.oncancel = element("close").onclick = close;
    this.dialog.onclose = () => {
      if (!this.dialog.open && this.id) close();
    };
    this.dialog.onclick = (event) => {
      if (event.target === this.dialog) close();
    };
    for (const log of ["stdout", "stderr"]) element(log).onclick = () => address.change({ log });
  }

  /** An empty id closes it. @param {string} id @returns {void} */
  show(id) {
    if (id !== this.id) {
      Object.assign(this, { id, job: null, problem: "", usualStream: "" });
      this.log.stop();
      this.load();
      if (id && !this.dialog.open) this.dialog.showModal();
    }
    if (!id) return this.dialog.close();
    this.job = jobs.sorted.find(({ job }) => job.id === id)?.job ?? this.job;
    this.draw();
  }

  /** Asking for one job has the proxy fetch what listings lack, such as its paths. @returns {Promise<void>} */
  async load() {
    const { id } = this;
    if (!id) return;
    const before = jobs.sorted.find(({ job }) => job.id === id)?.job;
    const answer = await link.json(`v1/jobs/${encodeURIComponent(id)}`).catch((/** @type {Error} */ error) => error);
    if (id !== this.id) return;
    if (answer instanceof Error) this.problem = answer instanceof Refusal ? answer.message : UNREACHABLE;
    else if (!this.job || this.job === before) this.job = Object.assign(before ?? {}, answer); // else an event is newer
    this.draw();
  }

  /** @returns {void} */
  draw() {
    const { job } = this;
    setText("job-id", `Job ${visible(this.id)}`);
    setText("job-name", visible(job?.name));
    setChildren(element("job-state"), job ? [stateElement(job)] : []);
    const advice = job?.stuck ? "It will not start unless somebody acts." : "";
    setText("job-reason", visibleLines(job ? `${reasonOf(job)}\n${advice}`.trim() : this.problem));
    element("job-reason").className = job?.stuck || job?.state === "failed" ? "bad" : "";
    const facts = (job ? factsOf(job) : []).filter(([, value]) => value);
    setChildren(element("facts"), facts.map(([name, value]) => make("div", "", make("dt", "", name), make("dd", "", visible(value)))));
    element("log-section").hidden = !job || link.isService;
    if (job && !link.isService) this.drawLog(job);
  }

  /** The stream does not change under the reader when the job fails. @param {Job} job @returns {void} */
  drawLog(job) {
    this.usualStream ||= job.state === "failed" ? "stderr" : "stdout";
    const stream = (address.view.log || this.usualStream) === "stderr" ? "stderr" : "stdout";
    for (const each of ["stdout", "stderr"]) element(each).setAttribute("aria-pressed", String(each === stream));
    element("streams").hidden = Boolean(job.stdout) && job.stdout === job.stderr;
    setText("log-path", visible(job[stream]));
    this.log.follow(job.id, stream);
  }
}
