// The end of a job's log, followed as it grows.

/** @typedef {{size: number, offset: number, next_offset: number, text: string, live: boolean}} LogPart */

const LOG_LINES = 1000;
const MOST_LOG_CHARACTERS = 300000;
const LIVE_LOG_MILLISECONDS = 1000;
const ENDED_LOG_MILLISECONDS = 5000; // a network file system may show the last lines late

/** Without colours, and with only the last state of a progress bar. @param {string} text @returns {string} */
const asOnTerminal = (text) =>
  visibleLines(text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "").split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n"));

class LogView {
  /** What is being followed; a request that finds another here is out of date. @type {?{path: string}} */
  source = null;
  text = "";
  /** @type {?number} */ offset = null;
  isFromStart = true;

  /** @param {string} id @param {string} stream @returns {Promise<void>} */
  async follow(id, stream) {
    const path = `v1/jobs/${encodeURIComponent(id)}/log?stream=${stream}`;
    if (this.source?.path === path) return;
    this.stop();
    const source = (this.source = { path });
    while (this.source === source) {
      const place = this.offset === null ? `tail=${LOG_LINES}` : `offset=${this.offset}`;
      const part = await link.json(`${path}&${place}`).catch((/** @type {Error} */ error) => error);
      if (this.source !== source) return;
      await sleep(part instanceof Error ? this.showFailure(part) : this.add(part));
    }
  }

  /** @returns {void} */
  stop() {
    Object.assign(this, { source: null, text: "", offset: null });
    setText("log", "");
    setText("log-note", "");
  }

  /** Returns the pause before the next request. @param {Error} error @returns {number} */
  showFailure(error) {
    setText("log-note", error instanceof Refusal ? visible(error.message) : "Not following, as the proxy cannot be reached.");
    return 2 * LIVE_LOG_MILLISECONDS;
  }

  /** Returns the pause before the next request. @param {LogPart} part @returns {number} */
  add(part) {
    const continues = part.offset === this.offset;
    const text = (continues ? this.text : "") + part.text;
    this.isFromStart = (continues ? this.isFromStart : part.offset === 0) && text.length <= MOST_LOG_CHARACTERS;
    this.text = text.slice(-MOST_LOG_CHARACTERS);
    // A job may write faster than the page can read, which then skips to the end.
    this.offset = part.size - part.next_offset > MOST_LOG_CHARACTERS ? null : part.next_offset;
    if (part.text || !continues) this.draw();
    const extent = !part.size ? "Empty" : `${this.isFromStart ? "All" : "The end"} of ${sizeText(part.size)}`;
    setText("log-note", part.live ? `${extent}; following` : extent);
    return part.text && part.next_offset < part.size ? 0 : part.live ? LIVE_LOG_MILLISECONDS : ENDED_LOG_MILLISECONDS;
  }

  /** A reader who has scrolled back stays there. @returns {void} */
  draw() {
    const log = element("log");
    const isAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
    const shown = log.textContent ?? "";
    const text = asOnTerminal(this.text);
    if (text.startsWith(shown)) log.append(text.slice(shown.length));
    else log.textContent = text;
    log.normalize();
    if (isAtEnd) log.scrollTop = log.scrollHeight;
  }
}
