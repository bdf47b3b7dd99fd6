// The list of scenarios. A shipped one never changes: a change makes a copy, which stays in the list.

/**
 * @typedef {{name: string, description: string, text: string}} Example
 * @typedef {Choice & {label: string, isOwnWork: boolean, held: Record<string, Slider>, drafted?: Drafted}} State
 *   `label` is its entry in the list. A copy that only sliders have changed is not `isOwnWork`, and a later one may
 *   take its place. `held` has the sliders that have been moved, as they were before that.
 */

class Shelf {
  #list = byId("example", HTMLSelectElement);
  #yours = make("optgroup", { label: "Yours", hidden: true });
  /** @type {Map<string, State>} */
  #states = new Map();
  #examples;

  /** @param {Example[]} examples @param {(state: State) => void} onPick */
  constructor(examples, onPick) {
    this.#examples = examples;
    examples.forEach(({ name, text }) => this.#states.set(name, { name, text, label: name, rival: "", before: "", isOwnWork: false, held: {} }));
    const options = examples.map(({ name, description }) => new Option(`${name}: ${description}`, name));
    this.#list.append(this.#yours, make("optgroup", { label: "Examples" }, ...options));
    this.#list.addEventListener("change", () => onPick(this.get(this.#list.value)));
  }

  /** @param {string} label */
  get(label) {
    return /** @type {State} */ (this.#states.get(label));
  }

  /** All but the examples. */
  get own() {
    return [...this.#states.values()].filter(({ label }) => !this.isExample(label));
  }

  /** @param {string} label */
  isExample(label) {
    return this.#examples.some(({ name }) => name === label);
  }

  /** The entry that has this very text, or else a new one. @param {Choice} choice @param {string} label @returns {State} */
  adopt(choice, label) {
    const known = [...this.#states.values()].find(({ name, text }) => name === choice.name && text === choice.text);
    return { ...(known ?? { label: this.freeLabel(label), isOwnWork: true, held: {} }), ...choice };
  }

  /** @param {string} wanted */
  freeLabel(wanted) {
    for (let number = 1; ; number++) {
      const label = number > 1 ? `${wanted} (${number})` : wanted;
      if (!this.isExample(label) && !this.#states.get(label)?.isOwnWork) return label;
    }
  }

  /** @param {State} state */
  show(state) {
    if (!this.#states.has(state.label)) this.#yours.append(new Option(state.label, state.label));
    if (!this.isExample(state.label)) this.#states.set(state.label, state);
    this.#yours.hidden = !this.#yours.firstChild;
    this.#list.value = state.label;
  }
}
