// Shows the runs that `src/web.rs` describes, side by side.

/**
 * @typedef {{heading: string, sentences: string[], command: string | null}} Part
 * @typedef {{header: string[], rows: string[][]}} Table
 * @typedef {{setting: string, headline: string | null, parts: Part[], warnings: string[], notes: string[],
 *   totals: Table[], figures: Figure[], command: string, error?: Failure}} Run
 */

/** @param {string[]} sentences @param {string} className */
function list(sentences, className) {
  return make("ul", { className, hidden: sentences.length === 0 }, ...sentences.map((text) => make("li", {}, ...prose(text))));
}

/** @param {Table} table */
function grid({ header, rows }) {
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
  return make("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel: "Totals" }, table);
}

/** @param {Run} run */
function explanation({ parts, warnings }) {
  /** The very first sentence stands above the charts. @param {Part} part @param {number} at */
  const show = ({ heading, sentences, command }, at) => [
    make("h3", { hidden: !at && sentences.length < 2 }, heading),
    list(sentences.slice(at ? 0 : 1), "explanation"),
    ...(command ? [make("pre", {}, command)] : []),
  ];
  return make("div", { className: "story" }, ...parts.flatMap(show), list(warnings, "warnings"));
}

/** @param {Run} run */
function column(run) {
  if (run.error) {
    const { cause, help } = run.error;
    const heading = make("h2", { className: "part" }, "The second policy cannot run this");
    return make("article", {}, heading, make("p", { className: "warnings" }, ...prose(`${cause}. `), ...prose(help ?? "")));
  }
  const lead = [run.headline && `${run.headline}.`, run.parts[0].sentences[0]].filter(Boolean).join(" ");
  const more = [
    make("summary", {}, "Latency, goodput and totals"),
    make("figure", {}),
    ...run.totals.map(grid),
    list(run.notes, "note"),
  ];
  return make(
    "article",
    {},
    make("h2", { className: "part" }, run.setting),
    make("p", { className: "lead" }, ...prose(lead)),
    make(
      "div",
      {},
      make("figure", {}),
      explanation(run),
      make("details", {}, ...more),
      make("p", { className: "note" }, "The command line gives the same run:"),
      make("pre", { className: "command" }, run.command),
    ),
  );
}

class Results {
  #box = byId("runs", HTMLElement);
  /** @type {uPlot[]} */
  #charts = [];
  #showsMore = false;

  /** @param {Run[]} runs */
  show(runs) {
    this.#charts.splice(0).forEach((chart) => chart.destroy());
    // Holding the height keeps the page from jumping while the charts are drawn.
    this.#box.style.minHeight = `${this.#box.offsetHeight}px`;
    this.#box.replaceChildren(...runs.map(column));
    this.#draw(runs, 0);
    const details = this.#box.querySelectorAll("details");
    /** @param {boolean} open */
    const unfold = (open) => {
      this.#showsMore = open;
      details.forEach((one) => (one.open = open));
      if (open) this.#draw(runs, 1);
    };
    details.forEach((one) => one.addEventListener("toggle", () => one.isConnected && unfold(one.open)));
    unfold(this.#showsMore);
    this.#box.style.minHeight = "";
  }

  /** Adds what took further runs to find.
   * @param {number} place @param {Run} run */
  advise(place, run) {
    if (!run.error) this.#box.children[place].querySelector(".story")?.replaceWith(explanation(run));
  }

  /** @param {boolean} isBusy */
  set busy(isBusy) {
    this.#box.ariaBusy = String(isBusy);
  }

  /** @param {boolean} isStale Whether they are of another text than the page shows. */
  set stale(isStale) {
    this.#box.classList.toggle("stale", isStale);
  }

  /** @param {Run[]} runs @param {number} which */
  #draw(runs, which) {
    const figures = runs.filter((run) => !run.error).map((run) => run.figures[which]);
    // Lower panels leave room for the explanation.
    const lower = figures.map((figure) => ({ ...figure, panels: figure.panels.map((panel) => ({ ...panel, height: 0.7 * panel.height })) }));
    lower.forEach((figure, place) => {
      const parent = this.#box.children[place].querySelectorAll("figure")[which];
      if (!parent.firstChild) this.#charts.push(...drawFigure(parent, figure, lower));
    });
  }
}
