// Elements, and values as people read them.

/** @param {string} id @returns {HTMLElement} */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Strings among the children stay text. @param {string} tag @param {string} className @param {...(Node|string)} children @returns {HTMLElement} */
function make(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Leaves the same text alone, as screen readers announce each change. @param {string} id @param {string} text @returns {void} */
function setText(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** Keeps the children that are the same, and so a click or a selection on them. @param {HTMLElement} parent @param {HTMLElement[]} children @returns {void} */
function setChildren(parent, children) {
  children.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild?.remove();
}

/** Spells out control characters, and those that would reorder the text. @param {?string} [text] @returns {string} */
const visible = (text) =>
  (text ?? "").replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });

/** The same, but it keeps newlines and tabs. @param {?string} [text] @returns {string} */
const visibleLines = (text) => (text ?? "").replace(/[^\n\t]+/g, (part) => visible(part));

/** @param {number} count @returns {string} */
const figure = (count) => count.toLocaleString();

/** At most six characters. @param {number} count @returns {string} */
const shortFigure = (count) => count.toLocaleString(undefined, { notation: count < 1e5 ? "standard" : "compact" });

/** @param {number} count @param {string} noun @returns {string} */
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

const TIME_FORMAT = new Intl.DateTimeFormat(undefined, {
  month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23",
});

/** @param {?string} time @returns {string} */
const timeText = (time) => (time ? TIME_FORMAT.format(new Date(time)) : "");

/** In its two largest units. @param {number} seconds @returns {string} */
function durationText(seconds) {
  const whole = Math.max(Math.round(seconds), 0);
  const parts = [[whole / 86400, "d"], [(whole / 3600) % 24, "h"], [(whole / 60) % 60, "min"], [whole % 60, "s"]]
    .map(([count, unit]) => (Number(count) >= 1 ? `${Math.floor(Number(count))} ${unit}` : ""));
  const first = parts.findIndex(Boolean);
  return first < 0 ? "0 s" : parts.slice(first, first + 2).join(" ").trim();
}

/** @param {number} bytes @returns {string} */
function sizeText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/** Names often differ only near their end, so the middle gives way. @param {?string} name @returns {HTMLElement} */
function nameElement(name) {
  const TAIL_CHARACTERS = 12;
  const characters = [...visible(name)];
  const tail = characters.splice(-TAIL_CHARACTERS).join("");
  const parts = make("span", "name", make("span", "", characters.join("")), make("span", "", tail));
  parts.title = visible(name);
  return parts;
}

/** @param {number} milliseconds @returns {Promise<void>} */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
