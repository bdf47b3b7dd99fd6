// Shows the runs that `src/web/run.rs` describes, side by side.

/**
 * @typedef {[string, string][]} Sets
 * @typedef {{heading: string, sentences: {prose: Prose, sets: Sets | null}[], command: string | null}} Part
 * @typedef {{setting: string, note: Prose, verdict: Prose, targets: Prose[], parts: Part[], warnings: Prose[], notes: Prose[],
 *   totals: Table[], figures: Figure[], diagram: Diagram | null, command: string, error?: Failure}} Run
 * @typedef {"yours" | "rival" | "before"} Side
 */

/** In place of a second policy: the scenario as it was before a remedy. */
const BEFORE = "before";

/** @param {string} before @param {string} text @returns {Prose} */
function changedLines(before, text) {
  const old = before.split("\n");
  const lines = text.split("\n").filter((line, at) => line !== old[at] && !old.includes(line));
  const named = lines.slice(0, 3).flatMap((line, at) => [at ? ", " : "Its text now has ", line.replace(/ # [^"']*$/, "").trim()]);
  return [...named, lines.length > 3 ? " and more." : lines.length ? "." : ""];
}

class Results {
  #box = byId("runs", HTMLElement);
  /** @type {uPlot[]} */
  #charts = [];
  /** @type {Side[]} */
  #sides = [];
  #showsMore = false;
  #onApply;

  /** @param {(sets: Sets) => void} onApply */
  constructor(onApply) {
    this.#onApply = onApply;
  }

  /** @param {Run[]} runs @param {Choice} choice */
  show(runs, choice) {
    this.#sides = ["yours", choice.rival === BEFORE ? BEFORE : "rival"];
    this.#charts.splice(0).forEach((chart) => chart.destroy());
    // Holding the height keeps the page from jumping while the charts are drawn.
    this.#box.style.minHeight = `${this.#box.offsetHeight}px`;
    this.#box.replaceChildren(...runs.map((run, place) => this.#column(run, this.#sides[place], choice)));
    runs.forEach((run, place) => this.explain(place, run));
    // The three curves come before the advice, and all other panels after it.
    this.#draw(runs, 0, ([timeline]) => ({ ...timeline, panels: timeline.panels.slice(0, 2) }));
    this.#draw(runs, 1, ([timeline]) => ({ ...timeline, panels: timeline.panels.slice(2) }));
    const details = this.#box.querySelectorAll("details");
    /** @param {boolean} open */
    const unfold = (open) => {
      this.#showsMore = open;
      details.forEach((one) => (one.open = open));
      if (open) this.#draw(runs, 2, ([, service]) => service);
    };
    details.forEach((one) => one.addEventListener("toggle", () => one.isConnected && unfold(one.open)));
    unfold(this.#showsMore);
    this.#box.style.minHeight = "";
  }

  /** Fills in all that further runs may add to. @param {number} place @param {Run} run */
  explain(place, run) {
    if (run.error) return;
    const [article, side] = [/** @type {HTMLElement} */ (this.#box.children[place]), this.#sides[place]];
    const [lead, diagram, story] = [...article.querySelectorAll("div:is(.lead, .diagram, .story)")].map((one) => /** @type {HTMLElement} */ (one));
    const first = run.parts.find(({ heading }) => heading === "What users saw")?.sentences[0];
    lead.replaceChildren(make("strong", {}, ...prose(run.verdict)), " ", ...prose(first?.prose ?? [""]));
    if (run.diagram) drawDiagram(diagram, run.diagram);
    /** @param {Part["sentences"][0]} sentence */
    const item = ({ prose: words, sets }) => {
      const apply = sets && side === "yours" ? [" ", make("button", { className: "apply", onclick: () => this.#onApply(sets) }, "Apply")] : [];
      return make("li", {}, ...prose(words), ...apply);
    };
    /** @param {Part} part */
    const section = ({ heading, sentences, command }) => {
      const items = sentences.filter((sentence) => sentence !== first).map(item);
      if (!items.length || (command && side === BEFORE)) return [];
      return [make("h3", {}, heading), make("ul", { className: "explanation" }, ...items), ...(command ? [make("pre", {}, command)] : [])];
    };
    story.replaceChildren(list(run.targets, "verdict"), ...run.parts.flatMap(section), list(run.warnings, "warnings"));
  }

  /** @param {boolean} isBusy */
  set busy(isBusy) {
    this.#box.ariaBusy = String(isBusy);
    // They are for the text as it was.
    if (isBusy) this.#box.querySelectorAll("button.apply").forEach((button) => button.setAttribute("disabled", ""));
  }

  /** @param {boolean} isStale Whether they are of another text than the page shows. */
  set stale(isStale) {
    this.#box.classList.toggle("stale", isStale);
  }

  /** @param {Run} run @param {Side} side @param {Choice} choice */
  #column(run, side, { text, before }) {
    if (run.error) return make("article", {}, make("h2", { className: "part" }, "The second policy cannot run this"), complaint(run.error));
    const when = side === BEFORE ? "Before: " : this.#sides.includes(BEFORE) ? "Now: " : "";
    const note = when && side !== BEFORE ? changedLines(before, text) : run.note;
    const heading = [make("h2", { className: "part" }, make("b", {}, when), run.setting), make("p", { className: "note" }, ...prose(note))];
    const more = [make("summary", {}, "Latency, goodput and totals"), make("figure", {}), ...run.totals.map((one) => grid(one, "Totals"))];
    const command = [make("p", { className: "note" }, "Once you have downloaded the scenario, this gives the same run:"), make("pre", { className: "command" }, run.command)];
    const rest = [make("figure", {}), make("div", { className: "story" }), make("figure", {}), make("details", {}, ...more, list(run.notes, "note"))];
    const parts = [make("div", {}, ...heading), make("div", { className: "lead" }), make("div", { className: "diagram" })];
    return make("article", {}, ...parts, make("div", {}, ...rest, ...(side === BEFORE ? [] : command)));
  }

  /** @param {Run[]} runs @param {number} which Of each side's figures. @param {(figures: Figure[]) => Figure} pick */
  #draw(runs, which, pick) {
    const figures = runs.filter((run) => !run.error).map((run) => pick(run.figures));
    // Lower panels leave room for the explanation.
    const lower = figures.map((figure) => ({ ...figure, panels: figure.panels.map((panel) => ({ ...panel, height: 0.7 * panel.height })) }));
    /** @type {Parameters<typeof drawFigure>[3]} */
    const zooms = [];
    lower.forEach((figure, place) => {
      const parent = this.#box.children[place].querySelectorAll("figure")[which];
      if (!parent.firstChild) this.#charts.push(...drawFigure(parent, figure, lower, zooms));
    });
  }
}
