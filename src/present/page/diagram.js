// Draws the path of a task, as `present/run/diagram.rs` describes it.

/**
 * @typedef {[used: number, of: number | null, waiting: number, isFull: number]} Reading
 * @typedef {{label: string, key: string, readings: Reading[]}} Meter
 * @typedef {{title: string, note: string, meters: Meter[], next: Card[]}} Card
 * @typedef {{times: number[], worst: number, entrances: Card[], limits: string[]}} Diagram
 */

/** For each box, what makes its diagram show a time. @type {WeakMap<Element, (seconds: number) => void>} */
const followers = new WeakMap();
addEventListener("moment", (event) => {
  document.querySelectorAll(".diagram").forEach((box) => followers.get(box)?.(/** @type {CustomEvent<number>} */ (event).detail));
});

/** Fills `box`. It shows the worst moment, until a cursor moves over a chart.
 * @param {HTMLElement} box @param {Diagram} diagram */
function drawDiagram(box, { times, worst, entrances, limits }) {
  /** @type {((place: number) => void)[]} */
  const updates = [];
  /** @param {number} value */
  const round = (value) => digits(value < 10 ? Math.round(10 * value) / 10 : Math.round(value));
  /** @param {number} seconds */
  const tenths = (seconds) => digits(times[0] < 0.5 ? seconds : Math.round(10 * seconds) / 10);
  /** @param {Reading} reading */
  const words = ([used, of, waiting, isFull]) => round(used) + (of === null ? (isFull ? " in use" : "") : ` of ${round(of)}`) + (waiting ? `, ${round(waiting)} waiting` : isFull ? ", full" : "");
  /** @param {Meter} meter */
  const row = ({ label, key, readings }) => {
    const [figures, isLimit, texts] = [make("span", {}), limits.includes(key), readings.map(words)];
    // Room for the longest keeps the page still under a moving cursor.
    figures.dataset.longest = texts.reduce((a, b) => (b.length > a.length ? b : a));
    const element = make("p", { className: isLimit ? "meter limit" : "meter", title: key }, `${label} `, figures, make("strong", {}, isLimit ? "This is the limit" : ""));
    updates.push((place) => {
      figures.textContent = texts[place];
      element.classList.toggle("full", Boolean(readings[place][3]));
    });
    return element;
  };
  /** @param {Card[]} cards @returns {HTMLElement} */
  const branches = (cards) => make("ul", {}, ...cards.map(branch));
  /** @param {Card} card */
  const branch = ({ title, note, meters, next }) => {
    const heading = make("p", {}, make("strong", {}, title), " ", make("small", {}, note));
    return make("li", {}, make("div", { className: "card" }, heading, ...meters.map(row)), ...(next.length ? [branches(next)] : []));
  };
  const [dial, time] = [make("input", { type: "range", max: String(times.length - 1) }), make("output", {})];
  /** @param {number} place */
  const show = (place) => {
    dial.valueAsNumber = place;
    dial.ariaValueText = time.value = `From ${tenths(times[place - 1] ?? 0)} to ${tenths(times[place])} s`;
    updates.forEach((update) => update(place));
  };
  dial.oninput = () => show(dial.valueAsNumber);
  followers.set(box, (seconds) => {
    const place = times.findIndex((end) => end >= seconds);
    show(place < 0 ? times.length - 1 : place);
  });
  const path = Object.assign(branches(entrances), { ariaLabel: "The path of a task", tabIndex: 0 });
  box.replaceChildren(path, make("label", {}, time, dial, "These are averages, and what is full is coloured. Point at a chart to see another time."));
  show(worst);
}
