// Draws the figures of `present/chart/json.rs`.

/**
 * @typedef {[number[], number[]]} Columns
 * @typedef {{label: string, colour: number[], shape: string, points: Columns, lowerEdge: Columns}} Series
 * @typedef {{heading: string, yLabel: string, isLog: boolean, height: number, series: Series[]}} Panel
 * @typedef {{at: number, label: string}} Moment
 * @typedef {{xLabel: string, isTime: boolean, isLog: boolean, moments: Moment[], panels: Panel[]}} Figure
 */

/** A sheet of A4 or Letter has room for this many pixels. */
const PRINT_WIDTH = 680;
const AXIS = { stroke: "#444", grid: { stroke: "#0002", width: 1 }, ticks: { show: false } };

/** @param {boolean} isLog @param {string} label @returns {uPlot.Axis} */
function axis(isLog, label) {
  /** @type {uPlot.Axis.Filter} */
  const roundOnes = (_, ticks) => ticks.map((tick) => (tick.toExponential(0).startsWith("1") ? tick : null));
  const sparse = { filter: roundOnes, grid: { ...AXIS.grid, filter: roundOnes } };
  return { ...AXIS, label, labelSize: 20, values: (_, ticks) => ticks.map(digits), ...(isLog && sparse) };
}

/** @param {Series} series @returns {uPlot.Series} */
function style({ label, colour, shape, points }) {
  /** @param {number} opacity */
  const tint = (opacity) => `rgba(${colour},${opacity})`;
  /** @type {Record<string, uPlot.Series>} */
  const shapes = {
    line: { width: 2.5 },
    thin: { width: 1.3 },
    dashed: { width: 1.6, dash: [7, 5] },
    area: { width: 1.3, fill: tint(0.3) },
    band: { width: 0, stroke: tint(0.3) },
    layer: { width: 0, stroke: tint(0.8) },
    marks: { paths: () => null, points: { show: true, size: points[0].length > 3 ? 5 : 11, fill: tint(1) } },
  };
  return { label, stroke: tint(1), points: { show: false }, ...shapes[shape] };
}

/** The place of the value nearest to `index`, since each series has times of its own. Far beyond its ends it has none.
 * @param {uPlot} chart @param {number} series @param {number} index */
function nearest(chart, series, index) {
  const [xs, values] = [chart.data[0], chart.data[series]];
  let [before, after] = [index, index];
  while (before >= 0 && values[before] == null) before--;
  while (after < xs.length && values[after] == null) after++;
  const [back, on] = [before, after].map((place) => Math.abs((xs[place] ?? Infinity) - xs[index]));
  const isBeyond = back + on === Infinity && Math.min(back, on) > (xs[xs.length - 1] - xs[0]) / 20;
  return isBeyond ? index : back <= on ? before : after;
}

/** @param {uPlot} chart @param {Moment[]} moments @param {boolean} namesThem */
function drawMoments(chart, moments, namesThem) {
  const { ctx: canvas, bbox } = chart;
  const ratio = uPlot.pxRatio;
  canvas.save();
  Object.assign(canvas, { strokeStyle: "#222", lineWidth: ratio, textAlign: "left", textBaseline: "top" });
  canvas.font = `${12 * ratio}px system-ui, sans-serif`;
  canvas.setLineDash([4 * ratio, 4 * ratio]);
  moments.forEach(({ at, label }, row) => {
    const x = chart.valToPos(at, "x", true);
    if (x < bbox.left - 1 || x > bbox.left + bbox.width + 1) return;
    canvas.stroke(new Path2D(`M${x} ${bbox.top} v${bbox.height}`));
    if (!namesThem) return;
    const width = canvas.measureText(label).width + 6 * ratio;
    const [left, top] = [Math.min(x + ratio, bbox.left + bbox.width - width), bbox.top + 16 * ratio * row];
    canvas.fillStyle = "#fffd";
    canvas.fillRect(left, top, width, 16 * ratio);
    canvas.fillStyle = "#222";
    canvas.fillText(label, left + 3 * ratio, top + 2 * ratio);
  });
  canvas.restore();
}

/** @param {HTMLElement} box @param {Figure} figure @param {Panel} panel @param {[number, number]} whole
 * @param {(min: number, max: number) => void} show @param {number} top The vertical axis reaches this at least. */
function drawPanel(box, figure, panel, whole, show, top) {
  const bands = panel.series.filter(({ lowerEdge }) => lowerEdge[0].length > 0);
  /** @param {Series} series */
  const lowerEdgeOf = (series) => 1 + panel.series.length + bands.indexOf(series);
  /** @param {Series} series @returns {uPlot.Series.Value} */
  const reading = (series) => (chart, value, _, index) => {
    const low = index == null || !bands.includes(series) ? null : chart.data[lowerEdgeOf(series)][nearest(chart, lowerEdgeOf(series), index)];
    if (low == null || value == null) return digits(value);
    return series.shape === "layer" ? digits(value - low) : `${digits(low)} to ${digits(value)}`;
  };
  /** @type {uPlot.Scale} */
  const fromZero = { range: (_, low, high) => [Math.min(0, low), 1.1 * Math.max(high, top) || 1] };
  /** @type {uPlot.Scale} */
  const logarithmic = { distr: 3, range: (_, low, high) => uPlot.rangeLog(low / 1.2 || 1, Math.max(high, top) * 1.2 || 10, 10, true) };
  /** @type {uPlot.Options} */
  const options = {
    width: box.clientWidth,
    height: 60 + 0.6 * panel.height,
    cursor: {
      dataIdx: (chart, place, index) => (panel.series[place - 1]?.shape === "marks" ? index : nearest(chart, place, index)),
      drag: { setScale: false },
      bind: { dblclick: () => () => (show(...whole), null) },
    },
    scales: {
      x: { time: false, distr: figure.isLog ? 3 : 1, min: whole[0], max: whole[1], range: (_, min, max) => [min, max] },
      y: panel.isLog ? logarithmic : fromZero,
    },
    axes: [{ ...axis(figure.isLog, figure.xLabel), size: 26 }, { ...axis(panel.isLog, panel.yLabel), size: 54 }],
    series: [
      { label: figure.xLabel, value: (_, value) => digits(value) },
      ...panel.series.map((series) => ({ ...style(series), value: reading(series) })),
      ...bands.map(() => ({ label: "", width: 0, points: { show: false } })),
    ],
    bands: bands.map((series) => ({
      series: [1 + panel.series.indexOf(series), lowerEdgeOf(series)],
      fill: String(style(series).stroke),
    })),
    legend: { markers: { width: 0, fill: (_, place) => `rgb(${panel.series[place - 1]?.colour})` } },
    hooks: {
      draw: [(chart) => drawMoments(chart, figure.moments, panel === figure.panels[0])],
      setCursor: [
        (chart) => {
          const { left = -1 } = chart.cursor;
          if (figure.isTime && left >= 0) box.dispatchEvent(new CustomEvent("moment", { bubbles: true, detail: chart.posToVal(left, "x") }));
        },
      ],
      setSelect: [
        (chart) => {
          const { left, width } = chart.select;
          if (width > 3) show(chart.posToVal(left, "x"), chart.posToVal(left + width, "x"));
          chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
        },
      ],
    },
  };
  const columns = [...panel.series.map(({ points }) => points), ...bands.map(({ lowerEdge }) => lowerEdge)];
  const chart = new uPlot(options, columns.length > 1 ? uPlot.join(columns) : columns[0], box);
  box.querySelectorAll(".u-series").forEach((row, place) => {
    if (place > 0 && !panel.series[place - 1]?.label) row.remove();
    else if (place > 0) makeToggle(chart, place, /** @type {HTMLElement} */ (row.firstElementChild));
  });
  makeReadable(chart, `Values of ${panel.yLabel}`);
  /** @param {number} width */
  const resize = (width) => chart.setSize({ width, height: options.height });
  const observer = new ResizeObserver(() => resize(box.clientWidth));
  observer.observe(box);
  const life = new AbortController();
  addEventListener("beforeprint", () => (observer.disconnect(), resize(PRINT_WIDTH)), life);
  addEventListener("afterprint", () => observer.observe(box), life);
  chart.hooks.destroy = [() => (observer.disconnect(), life.abort())];
  return Object.assign(box, { chart }).chart;
}

/** Lets the keyboard move the cursor from point to point, and tells a screen reader the values there.
 * @param {uPlot} chart @param {string} ariaLabel */
function makeReadable(chart, ariaLabel) {
  let place = 0;
  /** @param {number} steps */
  const move = (steps) => {
    const [first, last] = chart.series[0].idxs ?? [0, 0];
    place = Math.max(first, Math.min(place + steps, last));
    chart.setCursor({ left: Math.max(0, chart.valToPos(chart.data[0][place], "x")), top: 0 });
    const readings = [...chart.root.querySelectorAll(".u-series")].map((row) => [...row.children].map((cell) => cell.textContent));
    const ariaValueText = readings.filter(([, value]) => value).map((pair) => pair.join(" ")).join(", ");
    Object.assign(chart.over, { ariaValueMin: first, ariaValueMax: last, ariaValueNow: place, ariaValueText });
  };
  /** @type {Record<string, number>} */
  const keys = { ArrowLeft: -1, ArrowRight: 1, PageDown: -20, PageUp: 20, Home: -Infinity, End: Infinity };
  Object.assign(chart.over, { tabIndex: 0, role: "slider", ariaLabel, ariaValueNow: 0 });
  chart.over.addEventListener("focus", () => chart.over.matches(":focus-visible") && move(0));
  chart.over.addEventListener("keydown", (event) => {
    if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move(keys[event.key]);
  });
}

/** Lets the keyboard hide a series, as a click on its name does.
 * @param {uPlot} chart @param {number} place @param {HTMLElement} name */
function makeToggle(chart, place, name) {
  Object.assign(name, { tabIndex: 0, role: "button", ariaPressed: "true" });
  name.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    chart.setSeries(place, { show: !chart.series[place].show });
  });
  (chart.hooks.setSeries ??= []).push(() => (name.ariaPressed = String(chart.series[place].show)));
}

/** Buttons that zoom and move, for those who have no mouse.
 * @param {boolean} isLog @param {[number, number]} whole @param {() => number[]} shown
 * @param {(min: number, max: number) => void} show */
function zoomButtons(isLog, whole, shown, show) {
  const [apply, undo] = isLog ? [Math.log, Math.exp] : [Number, Number];
  /** @param {number} factor @param {number} shift As a share of what is shown. */
  const move = (factor, shift) => () => {
    const [[min, max], [first, last]] = [shown().map(apply), whole.map(apply)];
    const span = Math.min(Math.max((max - min) * factor, (last - first) / 4096), last - first);
    const start = Math.max(first, Math.min((min + max - span) / 2 + shift * span, last - span));
    show(undo(start), undo(start + span));
  };
  const actions = { "Zoom in": move(0.5, 0), "Zoom out": move(2, 0), Left: move(1, -0.5), Right: move(1, 0.5), Reset: () => show(...whole) };
  return make("div", { className: "zoom" }, ...Object.entries(actions).map(([name, onclick]) => make("button", { onclick }, name)));
}

/** The horizontal extent of a figure and its peers. Lone dots get room around them.
 * @param {Figure} figure @param {Figure[]} peers @returns {[number, number]} */
function extent(figure, peers) {
  const series = [figure, ...peers].flatMap(({ panels }) => panels).flatMap((panel) => panel.series);
  const ends = series.flatMap(({ points: [xs] }) => [xs[0], xs[xs.length - 1]]);
  const [min, max] = [Math.min(...ends), Math.max(...ends)];
  const areDots = series.every(({ points: [xs] }) => xs.length === 1);
  if (figure.isLog) return areDots ? [min / 1.5, max * 1.5] : [min, max];
  return areDots ? [0, 1.1 * max || 1] : [min, max];
}

/** Draws `figure` at the end of `parent`. Its panels zoom together, and its axes take in those of its `peers`.
 * @param {HTMLElement} parent @param {Figure} figure @param {Figure[]} peers
 * @param {((min: number, max: number) => void)[]} zooms Figures that are given the same list zoom together too. */
function drawFigure(parent, figure, peers = [], zooms = []) {
  const whole = extent(figure, peers);
  /** @type {uPlot[]} */
  const charts = [];
  zooms.push((min, max) => {
    charts.forEach((chart) => chart.setScale("x", { min, max }));
    parent.classList.toggle("zoomed", max - min < 0.999 * (whole[1] - whole[0]));
  });
  /** @param {number} min @param {number} max */
  const show = (min, max) => zooms.forEach((zoom) => zoom(min, max));
  const shown = () => [charts[0].scales.x.min ?? whole[0], charts[0].scales.x.max ?? whole[1]];
  parent.append(zoomButtons(figure.isLog, whole, shown, show));
  for (const panel of figure.panels.filter(({ series }) => series.length > 0)) {
    const box = parent.appendChild(make("div", { className: "panel" }));
    if (panel.heading) box.append(make("h4", {}, panel.heading));
    const alike = peers.flatMap(({ panels }) => panels[figure.panels.indexOf(panel)]?.series ?? []);
    const top = alike.flatMap(({ points }) => points[1]).reduce((a, b) => Math.max(a, b), 0);
    const chart = drawPanel(box, figure, panel, whole, show, top);
    const names = panel.series.map(({ label }) => label).filter(Boolean).join(", ");
    Object.assign(chart.ctx.canvas, { role: "img", ariaLabel: `${panel.yLabel} against ${figure.xLabel}: ${names}` });
    charts.push(chart);
  }
  return charts;
}
