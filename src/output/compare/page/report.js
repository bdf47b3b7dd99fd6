"use strict";

const HEIGHT = 250;
const digits = (value) =>
  value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
const seconds = (value) => (value > 0 && value < 1 ? `${digits(value * 1000)} ms` : `${digits(value)} s`);
const orDash = (format) => (_, value) => (value == null ? "-" : format(value));
const ticks = (format) => (_, values) => values.map((value) => (value == null ? "" : format(value)));
const fromZero = { range: (_, low, high) => [0, 1.1 * high || 1] };

/** A logarithmic scale if the values are far apart, or else one from zero. */
function scaleFor(values) {
  const known = values.filter((value) => value != null).sort((a, b) => a - b);
  const isWide = known[0] > 0 && known.at(-1) > 30 * known[0];
  return isWide ? { distr: 3, range: (_, low, high) => uPlot.rangeLog(low / 1.2, high * 1.2, 10, true) } : fromZero;
}

function addChart(parent, options, data) {
  const box = parent.appendChild(document.createElement("div"));
  box.chart = new uPlot({ width: box.clientWidth, height: HEIGHT, ...options }, data, box);
  new ResizeObserver(() => box.chart.setSize({ width: box.clientWidth, height: HEIGHT })).observe(box);
}

function addTimeline(parent, pools, key, title, format) {
  const isLatency = key === "latency";
  const time = (value) => `${value} s`;
  const options = {
    title,
    cursor: { sync: { key: parent.parentElement.id } },
    scales: { x: { time: false }, y: isLatency ? scaleFor(pools.flatMap((pool) => pool[key])) : fromZero },
    axes: [{ values: ticks(time) }, { values: ticks(format), size: 70 }],
    series: [
      { label: "time", value: orDash(time) },
      ...pools.map((pool) => ({
        label: pool.name,
        stroke: pool.colour,
        width: isLatency ? 1 : 2,
        value: orDash(format),
        points: { show: isLatency, size: 4, fill: pool.colour },
      })),
    ],
  };
  addChart(parent, options, uPlot.join(pools.map((pool) => [pool.time, pool[key]])));
}

/** A pool that lost too many tasks has no p99, and so no dot. */
function addTradeOff(parent, pools) {
  const byCost = pools.toSorted((a, b) => a.cost - b.cost);
  const options = {
    title: "p99 latency against thread-seconds",
    cursor: { drag: { x: false } },
    scales: { x: { time: false, ...scaleFor(pools.map((pool) => pool.cost)) }, y: scaleFor(pools.map((pool) => pool.p99)) },
    axes: [{ values: ticks(digits), space: 80 }, { values: ticks(seconds), size: 70 }],
    series: [
      { label: "thread-seconds", value: orDash(digits) },
      ...pools.map((pool) => ({
        label: pool.name,
        stroke: pool.colour,
        paths: () => null,
        value: orDash(seconds),
        points: { show: true, size: 13, fill: pool.colour },
      })),
    ],
  };
  const dots = pools.map((pool) => byCost.map((other) => (other === pool ? pool.p99 : null)));
  addChart(parent, options, [byCost.map((pool) => pool.cost), ...dots]);
}

for (const section of document.querySelectorAll("section")) {
  const pools = JSON.parse(section.dataset.pools);
  const parent = section.querySelector(".charts");
  addTimeline(parent, pools, "threads", "Threads", digits);
  addTimeline(parent, pools, "pending", "Pending in the queue", digits);
  addTimeline(parent, pools, "latency", "Mean latency of the tasks that just completed", seconds);
  addTradeOff(parent, pools);
}
