// "Find a setting": `sim tune` in a worker of its own, so that the rest of the page stays in use.

/**
 * @typedef {{key: string, limit: string, vary: string, isUsual?: boolean}} Tunable
 * @typedef {{targets: string[], keys: Tunable[]}} Tuning
 * @typedef {{headline: Prose, sentences: Prose[], warnings: Prose[], sets: Sets, lines: [string, string][], command: string, error?: Failure}} Tuned
 */

class Tuner {
  #targets = byId("targets", HTMLInputElement);
  #keys = byId("tunables", HTMLElement);
  #answer = byId("tuned", HTMLElement);
  /** @type {Choice | null} */
  #choice = null;
  /** @type {Tunable[]} */
  #tunables = [];
  /** The text that the answer is for. */
  #tunedText = "";
  /** What the user has entered is left alone. */
  #entered = { targets: false, keys: false };

  /** @param {Background} background @param {(sets: Sets) => void} onApply */
  constructor(background, onApply) {
    this.#targets.addEventListener("input", () => (this.#entered.targets = true));
    this.#keys.addEventListener("input", () => (this.#entered.keys = true));
    byId("stop-tuning", HTMLElement).addEventListener("click", () => background.cancel());
    byId("tuner", HTMLFormElement).addEventListener("submit", (event) => (event.preventDefault(), this.#tune(background, onApply)));
  }

  /** Another scenario has been opened. */
  forget() {
    this.#entered.keys = false;
  }

  /** @param {Choice} choice @param {Tuning | undefined} tuning Absent if the text has an error. */
  show(choice, tuning) {
    this.#choice = tuning ? choice : null;
    this.#answer.classList.toggle("earlier", choice.text !== this.#tunedText);
    byId("tune", HTMLElement).textContent = `Search for “${choice.name}”`;
    if (!tuning) return;
    if (!this.#entered.targets) this.#targets.value = tuning.targets.join("; ");
    const ticked = this.#ticked().map(({ key }) => key);
    this.#tunables = tuning.keys;
    const keeps = this.#entered.keys && tuning.keys.some(({ key }) => ticked.includes(key));
    this.#tick(({ key, isUsual }) => (keeps ? ticked.includes(key) : Boolean(isUsual)));
  }

  /** Ticks the keys of the limits that a run has found. @param {string[]} limits */
  suggest(limits) {
    if (!this.#entered.keys && this.#tunables.some(({ limit }) => limits.includes(limit))) this.#tick(({ limit }) => limits.includes(limit));
  }

  /** @param {(tunable: Tunable) => boolean} isTicked */
  #tick(isTicked) {
    /** @param {Tunable} one */
    const box = (one) => make("label", {}, make("input", { type: "checkbox", checked: isTicked(one) }), make("code", {}, one.key));
    this.#keys.replaceChildren(...this.#tunables.map(box));
  }

  #ticked() {
    const boxes = this.#keys.querySelectorAll("input");
    return this.#tunables.filter((_, at) => boxes[at].checked);
  }

  /** @param {Background} background @param {(sets: Sets) => void} onApply */
  async #tune(background, onApply) {
    const [choice, ticked] = [this.#choice, this.#ticked()];
    /** @param {string} text */
    const say = (text) => this.#answer.replaceChildren(make("p", {}, text));
    if (!choice) return say("The scenario has an error. Mend that first.");
    if (!ticked.length) return say("Tick what may change.");
    const vary = ticked.every(({ isUsual }) => isUsual) ? [] : ticked.map((one) => one.vary);
    const targets = this.#targets.value.split(";").map((one) => one.trim()).filter(Boolean);
    const [bar, count, busy, start] = [byId("tuning-bar", HTMLProgressElement), byId("tuning-count", HTMLElement), byId("tuning", HTMLElement), byId("tune", HTMLButtonElement)];
    /** The number of runs is only a guess, so the bar slows down and never fills. @type {Progress} */
    const onProgress = (done, expected) => void ([bar.value, count.textContent] = [done / (done + expected / 4), `${done} runs so far`]);
    onProgress(0, 1);
    this.#answer.replaceChildren();
    [busy.hidden, start.disabled] = [false, true];
    /** @type {Tuned | null} */
    const tuned = await background.ask({ ask: "tune", file: `${choice.name}.toml`, text: choice.text, targets, vary }, { onProgress });
    [busy.hidden, start.disabled, this.#tunedText] = [true, false, choice.text];
    if (!tuned) return say("Cancelled.");
    if (tuned.error) return this.#answer.replaceChildren(complaint(tuned.error));
    const apply = make("button", { type: "button", className: "apply", hidden: !tuned.sets.length, onclick: () => onApply(tuned.sets) }, "Apply");
    this.#answer.classList.toggle("earlier", choice.text !== this.#choice?.text);
    this.#answer.replaceChildren(
      make("p", { className: "note outdated" }, "The scenario has changed since this search."),
      make("p", {}, make("strong", {}, ...prose(tuned.headline)), " ", apply),
      ...tuned.lines.flatMap(([place, line]) => [make("p", { className: "note" }, `${place}:`), make("pre", {}, line)]),
      list(tuned.sentences, "explanation"),
      list(tuned.warnings, "warnings"),
      make("p", { className: "note" }, "Once you have downloaded the scenario, this makes the same search:"),
      make("pre", { className: "command" }, tuned.command),
    );
  }
}
