// A dial is a slider, a list of the keys that it can change, and a box for an exact value.
// The slider steps through round values, which lie further apart the larger they are.

/** @typedef {{label: string, unit: string, value: number, least: number | null, most: number | null, keys: [string, number][]}} Slider */

/** The usual ends of each dial, or of each unit that is no count. A scenario's own value may lie beyond them.
 * @type {Record<string, [number, number]>} */
const COUNTS = { rate: [1, 2000], cores: [1, 64], threads: [1, 1000] };
/** @type {Record<string, [number, number]>} */
const MEASURES = { ms: [1, 100_000], "a second": [1, 2000], "times the log": [0.1, 20], cores: [0.25, 64] };
const ROUND = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
const USUAL_CORES = [1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64];

class Dial {
  #keys = make("select", { ariaLabel: "What this slider changes" });
  #range = make("input", { type: "range" });
  #number = make("input", { type: "number", required: true });
  #unit = make("span", {});
  /** @type {Slider[]} */
  #sliders = [];
  /** The key that was last chosen or moved. */
  #key = "";
  /** Values that are not round, but have been the scenario's or the advice's. @type {[string, number][]} */
  #named = [];
  /** @type {number[]} */
  #steps = [];

  /** @param {string} id @param {(slider: Slider, value: number) => void} onSlide */
  constructor(id, onSlide) {
    this.id = id;
    this.#range.id = id;
    byId("dials", HTMLElement).append(make("div", { className: "dial" }, this.#keys, this.#range, this.#number, this.#unit));
    /** @param {number} value */
    const slide = (value) => ((this.#key = this.#keys.value), onSlide(this.#sliders[this.#keys.selectedIndex], value));
    this.#range.addEventListener("input", () => slide(this.#steps[this.#range.valueAsNumber]));
    this.#number.addEventListener("change", () => this.#number.reportValidity() && slide(this.#number.valueAsNumber));
    this.#keys.addEventListener("change", () => ((this.#key = this.#keys.value), this.#update()));
  }

  /** Another scenario has been opened. */
  forget() {
    [this.#key, this.#named] = ["", []];
  }

  /** @param {Slider[]} sliders */
  show(sliders) {
    this.#sliders = sliders;
    const options = sliders.map(({ label, keys: [[key]] }) => new Option(label, key, false, key === this.#key));
    this.#keys.replaceChildren(...(options.length ? options : [new Option(`No ${this.id} to change`)]));
    [this.#keys, this.#range, this.#number].forEach((control) => (control.disabled = !options.length));
    this.#update();
  }

  /** Lets the slider stop at the values that the remedies set, and turns an untouched one to the first of those.
   * @param {[string, string][]} sets */
  offer(sets) {
    const first = this.#sliders.find(({ keys: [[key]] }) => key === sets[0]?.[0]);
    const isInUse = this.#keys.parentElement?.matches(":focus-within, :active");
    if (first && !this.#key && !isInUse) this.#keys.value = this.#key = first.keys[0][0];
    this.#named.push(...sets.map(([key, value]) => /** @type {[string, number]} */ ([key, Number(value)])));
    // The steps must not shift under a finger.
    if (!this.#range.matches(":active") && document.activeElement !== this.#number) this.#update();
  }

  #update() {
    const slider = this.#sliders[this.#keys.selectedIndex];
    if (!slider) return void (this.#number.value = this.#unit.textContent = "");
    const { label, unit, value, least, most, keys: [[key]] } = slider;
    const [low, high] = MEASURES[unit] ?? COUNTS[this.id];
    const isCount = !(unit in MEASURES);
    const round = this.id === "cores" && isCount ? USUAL_CORES : [-1, 0, 1, 2, 3, 4, 5].flatMap((power) => ROUND.map((one) => Number(`${one}e${power}`)));
    const usual = round.filter((step) => step >= low && step <= high && (low < 1 || step % 1 === 0));
    if (!usual.includes(value)) this.#named.push([key, value]);
    const named = this.#named.filter(([own]) => own === key).map(([, step]) => step);
    const allowed = [...usual, ...named].filter((step) => step >= (least ?? 0) && step <= (most ?? Infinity));
    this.#steps = [...new Set([...allowed, value])].sort((a, b) => a - b);
    const ariaValueText = `${digits(value)} ${unit}`.trim();
    Object.assign(this.#range, { ariaLabel: label, ariaValueText, max: this.#steps.length - 1, value: this.#steps.indexOf(value) });
    Object.assign(this.#number, { ariaLabel: label, min: least ?? (isCount ? 1 : 0), max: most ?? "", step: isCount ? 1 : "any", value });
    [this.#unit.textContent, this.#keys.title] = [unit, key];
  }
}
