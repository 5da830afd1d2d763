// The table of jobs. It holds only the rows in sight.

const ROW_PIXELS = 30;
const TALLEST_PIXELS = 8e6; // browsers cap an element's height

/** With the scheduler's own code while the job lives, such as Eqw. @param {Job} job @returns {HTMLElement} */
function stateElement(job) {
  const state = make("span", "state", stateWord(job));
  state.dataset.state = job.stuck ? "stuck" : job.state;
  if (isLive(job) && job.native_state?.toLowerCase() !== job.state) state.dataset.native = visible(job.native_state);
  return state;
}

/** The keys are those of RANKS, and the cells' classes. @type {Record<string, (job: Job) => string|HTMLElement>} */
const CELLS = {
  id: (job) => visible(job.id),
  name: (job) => nameElement(job.name),
  state: stateElement,
  exit: (job) => String(job.exit_status ?? ""),
  reason: (job) => visible(reasonOf(job).replace(/\s+/g, " ")),
  user: (job) => visible(job.user),
  queue: (job) => visible(job.queue),
  hosts: (job) => visible(job.hosts?.join(", ")),
  submitted: (job) => timeText(job.submit_time),
  started: (job) => timeText(job.start_time),
  ended: (job) => timeText(job.end_time),
};

class JobTable {
  /** @type {Entry[]} */ shown = [];
  /** As they were when drawn. @type {{entry: Entry, rank: Rank}[]} */ inSight = [];
  /** The row that Enter opens. @type {?Entry} */ cursor = null;
  first = 0; // the index of the top row
  lastFirst = 0; // what that is at the end of the scroll bar
  ownScrollTop = 0;
  newAbove = 0;
  scroller = element("scroller");

  constructor() {
    for (const column of Object.keys(CELLS)) this.addHeading(column);
    this.scroller.onscroll = () => this.followScrollBar();
    this.scroller.onkeydown = (event) => this.press(event);
    this.scroller.onfocus = () => this.moveCursor(0);
    element("rows").onclick = (event) => this.click(event);
    element("above").onclick = () => this.scrollTo(0);
    new ResizeObserver(() => this.scrollTo(this.first)).observe(this.scroller);
  }

  /** How many rows fit. @returns {number} */
  get room() {
    return Math.max(Math.floor(this.scroller.clientHeight / ROW_PIXELS) - 1, 1);
  }

  /** @returns {number} */
  get scrollPixels() {
    return Math.min(this.lastFirst * ROW_PIXELS, TALLEST_PIXELS);
  }

  /** @param {string} column @returns {void} */
  addHeading(column) {
    const button = make("button", "", column);
    button.onclick = () => address.change({ sort: address.view.sort === column ? `-${column}` : column });
    element("columns").append(make("th", `column-${column}`, button));
  }

  /** @param {Entry[]} shown @param {boolean} isNewView @returns {void} */
  show(shown, isNewView) {
    const isBeingRead = this.first > 0 || this.scroller.matches(":hover, :focus-visible");
    this.shown = shown;
    if (isNewView) this.cursor = null;
    const first = isNewView || !isBeingRead ? 0 : this.placeOfRowsInSight();
    this.newAbove = Math.max(this.newAbove + first - this.first, 0);
    this.drawHeadings();
    element("jobs").setAttribute("aria-rowcount", String(shown.length + 1));
    this.scrollTo(first);
  }

  /** The top row that keeps them where they are. @returns {number} */
  placeOfRowsInSight() {
    for (const [offset, { entry, rank }] of this.inSight.entries()) {
      const index = entry.rank === rank ? this.shown.indexOf(entry) : -1;
      if (index >= 0) return Math.max(index - offset, 0);
    }
    return Math.min(this.first, Math.max(this.shown.length - this.room, 0));
  }

  /** @returns {void} */
  drawHeadings() {
    const { column, direction } = jobs.order;
    for (const heading of element("columns").children) {
      if (heading.className !== `column-${column}`) heading.removeAttribute("aria-sort");
      else heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    }
    // An id may hold a task's index and a server's name.
    const longest = jobs.sorted.reduce((length, { job }) => Math.max(length, job.id.length), 3);
    element("jobs").style.setProperty("--id-characters", String(Math.min(longest, 28)));
  }

  /** @param {number} first @returns {void} */
  scrollTo(first) {
    this.first = first;
    this.lastFirst = Math.max(this.shown.length - this.room, first);
    element("extent").style.height = `calc(100% + ${this.scrollPixels}px)`;
    if (this.firstAtScrollBar() !== first) this.scroller.scrollTop = (first / (this.lastFirst || 1)) * this.scrollPixels;
    this.ownScrollTop = this.scroller.scrollTop;
    this.drawRows();
  }

  /** @returns {number} */
  firstAtScrollBar() {
    return Math.round(Math.min(this.scroller.scrollTop / (this.scrollPixels || 1), 1) * this.lastFirst);
  }

  /** In a very long list a pixel is more than a row, so the table's own scrolling is not read back. @returns {void} */
  followScrollBar() {
    if (this.scroller.scrollTop === this.ownScrollTop) return;
    this.ownScrollTop = -1;
    this.first = this.firstAtScrollBar();
    this.drawRows();
  }

  /** A cursor that is out of sight starts again from the top row. @param {number} rows @returns {void} */
  moveCursor(rows) {
    const offset = this.inSight.findIndex(({ entry }) => entry === this.cursor);
    const index = Math.max(Math.min(this.first + Math.max(offset, 0) + rows, this.shown.length - 1), 0);
    this.cursor = this.shown[index] ?? null;
    this.scrollTo(Math.min(Math.max(this.first, index - this.room + 1), index));
  }

  /** @param {KeyboardEvent} event @returns {void} */
  press(event) {
    /** @type {Record<string, number>} */
    const moves = { ArrowUp: -1, ArrowDown: 1, PageUp: -this.room, PageDown: this.room, Home: -Infinity, End: Infinity, Enter: 0 };
    if (event.target !== this.scroller || !Object.hasOwn(moves, event.key)) return;
    event.preventDefault();
    this.moveCursor(moves[event.key]);
    if (event.key === "Enter") this.open();
  }

  /** @param {MouseEvent} event @returns {void} */
  click(event) {
    const row = /** @type {HTMLElement} */ (event.target).closest("tr");
    if (!row || getSelection()?.toString()) return;
    this.cursor = this.inSight[row.sectionRowIndex].entry;
    this.open();
  }

  /** @returns {void} */
  open() {
    if (this.cursor) address.change({ job: this.cursor.job.id, log: "" }, "pushState");
  }

  /** @param {Entry} entry @param {number} index @returns {HTMLElement} */
  rowOf(entry, index) {
    const row = make("tr", entry.job.stuck ? "stuck" : "");
    row.id = `row-${index}`;
    row.setAttribute("aria-rowindex", String(index + 2));
    for (const [column, contentOf] of Object.entries(CELLS)) {
      const cell = row.appendChild(make("td", `column-${column}`, contentOf(entry.job)));
      cell.title = cell.textContent ?? "";
    }
    return row;
  }

  /** The cursor is marked afterwards, so that a press of the mouse does not replace the row under it. @returns {void} */
  drawRows() {
    const entries = this.shown.slice(this.first, this.first + this.room);
    this.inSight = entries.map((entry) => ({ entry, rank: entry.rank }));
    element("rows").querySelector("[aria-current]")?.removeAttribute("aria-current");
    setChildren(element("rows"), entries.map((entry, offset) => this.rowOf(entry, this.first + offset)));
    const current = element("rows").children[entries.findIndex((entry) => entry === this.cursor)];
    current?.setAttribute("aria-current", "true");
    this.scroller.setAttribute("aria-activedescendant", current?.id ?? "");
    this.newAbove = Math.min(this.newAbove, this.first);
    element("above").hidden = !this.newAbove;
    setText("above", `↑ ${figure(this.newAbove)} new`);
  }
}
