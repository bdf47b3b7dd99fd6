// A slider steps through round values, which lie further apart the larger they are.

/** @typedef {{label: string, unit: string, value: number, least: number | null, most: number | null, keys: [string[], number][]}} Slider */

/** The usual ends of each slider, or of each unit. A scenario's own value may lie beyond them.
 * @type {Record<string, [number, number]>} */
const RANGES = { rate: [1, 2000], wait: [0.001, 100], cores: [1, 64], threads: [1, 1000], "times the log": [0.1, 20] };
const ROUND = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
const USUAL_CORES = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64];

/** @param {string} id @param {Slider} slider */
function stepsOf(id, { unit, value, least, most }) {
  const [low, high] = RANGES[unit] ?? RANGES[id];
  const round = [-3, -2, -1, 0, 1, 2, 3].flatMap((power) => ROUND.map((digits) => Number(`${digits}e${power}`)));
  /** @param {number} step */
  const suits = (step) => step >= (least ?? low) && step <= Math.min(most ?? high, high) && (low < 1 || step % 1 === 0);
  return [...new Set([...(id === "cores" ? USUAL_CORES : round).filter(suits), value])].sort((a, b) => a - b);
}

/** @param {number} value @param {string} unit */
function quantity(value, unit) {
  return unit === "s" && value < 1 ? `${digits(1000 * value)} ms` : `${digits(value)} ${unit}`.trim();
}

class Dial {
  #input;
  #usualLabel;
  /** @type {Slider | null} */
  #slider = null;
  /** @type {number[]} */
  #steps = [];

  /** @param {string} id @param {(slider: Slider, value: number) => void} onSlide */
  constructor(id, onSlide) {
    this.id = id;
    this.#input = byId(id, HTMLInputElement);
    this.#usualLabel = this.#input.labels?.[0].textContent ?? id;
    this.#input.addEventListener("input", () => {
      if (!this.#slider) return;
      const value = this.#steps[this.#input.valueAsNumber];
      this.#say(this.#slider.label, quantity(value, this.#slider.unit));
      onSlide(this.#slider, value);
    });
  }

  /** @param {Slider | null} slider Null if the scenario has no such key. */
  show(slider) {
    // Another wait can become the longest, but a slider keeps its key until the text is edited.
    if (!this.#input.disabled && String(slider?.keys[0][0]) !== String(this.#slider?.keys[0][0])) return;
    // The steps must not shift under a finger, so they stay for as long as they suit.
    const stays = slider?.label === this.#slider?.label && slider?.most === this.#slider?.most && slider?.least === this.#slider?.least;
    this.#slider = slider;
    this.#input.disabled = !slider;
    if (!slider) return this.#say(this.#usualLabel, "does not apply");
    if (!stays || !this.#steps.includes(slider.value)) this.#steps = stepsOf(this.id, slider);
    Object.assign(this.#input, { max: this.#steps.length - 1, value: this.#steps.indexOf(slider.value) });
    this.#say(slider.label, quantity(slider.value, slider.unit));
  }

  /** The text has changed, so the key that it stood for may be gone. */
  suspend() {
    this.#input.disabled = true;
  }

  /** @param {string} label @param {string} reading */
  #say(label, reading) {
    const [name, number] = this.#input.parentElement?.children ?? [];
    [name.textContent, number.textContent, this.#input.ariaValueText] = [label, reading, reading];
  }
}
