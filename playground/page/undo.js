// One history for typing, sliders, remedies and the choice of a scenario. A text area's own forgets all when it is rewritten.

/** The changes of one gesture are one step, unless it pauses for this long. */
const PAUSE_MS = 1000;

class Undo {
  /** @type {State[]} */
  #past = [];
  /** @type {State[]} */
  #future = [];
  #buttons = [byId("undo", HTMLButtonElement), byId("redo", HTMLButtonElement)];
  #last = { gesture: "", at: 0 };

  /** @param {() => State} current @param {(state: State) => void} show */
  constructor(current, show) {
    /** @param {boolean} isRedo */
    const step = (isRedo) => {
      const [from, to] = isRedo ? [this.#future, this.#past] : [this.#past, this.#future];
      const state = from.pop();
      if (!state) return;
      to.push(current());
      this.#update("");
      show(state);
    };
    this.#buttons.forEach((button, at) => button.addEventListener("click", () => step(at > 0)));
    addEventListener("keydown", (event) => {
      const key = event.key.toLowerCase();
      const hasItsOwn = event.target instanceof Element && event.target.matches("form *, [type=number]");
      if (!(event.ctrlKey || event.metaKey) || event.altKey || hasItsOwn || !["z", "y"].includes(key)) return;
      event.preventDefault();
      step(key === "y" || event.shiftKey);
    });
    byId("text", HTMLElement).addEventListener("beforeinput", (event) => {
      if (!event.inputType.startsWith("history")) return;
      event.preventDefault();
      step(event.inputType === "historyRedo");
    });
  }

  /** `state` is about to be left. @param {State} state @param {string} gesture Empty for a step of its own. */
  record(state, gesture) {
    const goesOn = gesture && gesture === this.#last.gesture && performance.now() - this.#last.at < PAUSE_MS;
    // What was undone stays within reach, behind this step.
    if (this.#future.length) this.#past.push(state, ...this.#future.splice(0).slice(0, 1));
    if (!goesOn) this.#past.push(state);
    this.#update(gesture);
  }

  /** @param {string} gesture */
  #update(gesture) {
    this.#last = { gesture, at: performance.now() };
    [this.#buttons[0].disabled, this.#buttons[1].disabled] = [!this.#past.length, !this.#future.length];
  }
}
