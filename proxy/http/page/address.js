// What the page shows is in the address's fragment, so a reload keeps it and no server or log sees it.

const DEFAULT_VIEW = { view: "jobs", search: "", state: "", outcome: "", queue: "", user: "", step: "", stuck: "", sort: "-id", job: "", log: "" };

/** @typedef {typeof DEFAULT_VIEW} View */

class Address {
  /** @type {View} */ view = { ...DEFAULT_VIEW };
  /** @type {(before: View) => void} */ onChange = () => {};
  /** @type {(token: string) => void} */ onToken = () => {};

  /** A token is taken out of sight. If it comes alone, the view stays. @returns {void} */
  read() {
    const given = new URLSearchParams(location.hash.slice(1));
    const token = given.get("token")?.replaceAll(" ", "+"); // a site's own tokens may be base64
    const entries = Object.entries(DEFAULT_VIEW).map(([name, value]) => [name, given.get(name) ?? value]);
    if (token) this.onToken(token);
    this.change(token && [...given].length === 1 ? {} : Object.fromEntries(entries));
  }

  /** With "pushState", Back undoes it. @param {Partial<View>} changes @param {"replaceState"|"pushState"} [how] @returns {void} */
  change(changes, how = "replaceState") {
    const before = this.view;
    this.view = { ...before, ...changes };
    const chosen = Object.entries(this.view).filter(([name, value]) => value !== DEFAULT_VIEW[/** @type {keyof View} */ (name)]);
    history[how](null, "", location.pathname + (chosen.length ? `#${new URLSearchParams(chosen)}` : ""));
    this.onChange(before);
  }
}

const address = new Address();
