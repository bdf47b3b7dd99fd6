// The engine's sentences and tables, as elements.

/**
 * @typedef {string[]} Prose A sentence in stretches, of which every second is code.
 * @typedef {{header: string[], rows: string[][]}} Table
 * @typedef {{cause: Prose, help: Prose, line?: number}} Failure
 */

/** @template {HTMLElement} Kind @param {string} id @param {new () => Kind} kind */
function byId(id, kind) {
  const element = document.getElementById(id);
  if (element instanceof kind) return element;
  throw new Error(`the page has no ${id}`);
}

/** @param {Prose} stretches */
function prose([first, ...rest]) {
  const opening = first.replace(/^\p{Ll}(?=\p{Ll}* )/u, (letter) => letter.toUpperCase());
  return [opening, ...rest.map((stretch, at) => (at % 2 ? stretch : make("code", {}, stretch)))];
}

/** @param {Prose[]} sentences @param {string} className */
function list(sentences, className) {
  return make("ul", { className, hidden: sentences.length === 0 }, ...sentences.map((one) => make("li", {}, ...prose(one))));
}

/** @param {Failure} failure */
function complaint({ cause, help }) {
  return make("p", { className: "warnings" }, make("strong", {}, ...prose(cause), ". "), ...prose(help));
}

/** @param {Table} table @param {string} ariaLabel */
function grid({ header, rows }, ariaLabel) {
  const head = make("thead", {}, make("tr", {}, ...header.map((text) => make(text ? "th" : "td", {}, text))));
  /** @param {string} text @param {number} at */
  const cell = (text, at) => {
    const element = at ? make("td", {}, text) : make("th", { scope: "row" }, text);
    element.dataset.column = header[at];
    return element;
  };
  /** @param {string[]} cells */
  const row = (cells) => make("tr", {}, ...cells.map(cell));
  const table = make("table", { className: header.length > 3 ? "figures wide" : "figures" }, head, make("tbody", {}, ...rows.map(row)));
  return make("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel }, table);
}
