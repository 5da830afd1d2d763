// How old the jobs on the page are, and what keeps them from being newer.

/** @typedef {{age: ?number, stale: boolean, problem?: ?string, partial_history?: boolean}} Freshness */

const STALL_SECONDS = 5;
const OUT_OF_DATE_SECONDS = 300;

class Notice {
  /** @type {?Freshness} */ freshness = null;
  listedAt = 0; // when the scheduler was last asked with success
  unansweredSince = 0;
  trouble = ""; // with the connection
  refusal = ""; // of a refresh

  /** @param {Freshness} freshness @returns {void} */
  hear(freshness) {
    Object.assign(this, { freshness, trouble: "", refusal: "" });
    if (freshness.age != null) this.listedAt = Date.now() - 1000 * freshness.age;
    this.draw();
  }

  /** Empty if all is well. @returns {string} */
  cause() {
    const silence = this.unansweredSince && (Date.now() - this.unansweredSince) / 1000;
    if (this.trouble) return this.trouble;
    if (silence >= STALL_SECONDS) return "The proxy does not answer: it, or the tunnel to it, has stalled.";
    return this.freshness?.stale ? (this.freshness.problem ?? "The scheduler has not answered yet.") : "";
  }

  /** The proxy gives no age once its list is older than max_stale. @returns {void} */
  draw() {
    const cause = this.cause();
    const age = this.listedAt && (Date.now() - this.listedAt) / 1000;
    const isOutOfDate = Boolean(cause && this.listedAt) && (this.freshness?.age == null || age > OUT_OF_DATE_SECONDS);
    const warning = !this.listedAt ? "" : isOutOfDate ? "These jobs are out of date. " : "These jobs may be out of date. ";
    setText("freshness", this.listedAt ? `Scheduler asked ${durationText(age)} ago` : cause ? "" : "Asking the scheduler…");
    setText("notice", visible(cause ? warning + cause : this.refusal));
    element("notice").hidden = !cause && !this.refusal;
    element("partial").hidden = !this.freshness?.partial_history;
    document.body.classList.toggle("out-of-date", isOutOfDate);
  }
}

const notice = new Notice();
