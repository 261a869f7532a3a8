// One figure over a model's versions. Widths are percentages, so text keeps its size.

import { h, svg } from "./dom.js";
import { fixed, moment } from "./format.js";

const [TOP, BOTTOM, HEIGHT] = [12, 112, 140];
const MOST_LABELS = 7;

/** Round numbers that enclose the values, and span enough that noise looks like no trend. */
function ticks(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const rough = Math.max((most - least) / 3, most / 20, 0.001);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  const [first, last] = [Math.floor(least / step), Math.floor(most / step) + 1];
  return Array.from({ length: last - first + 1 }, (_, n) => (first + n) * step);
}

/** `versions` are oldest first, and all have the figure. */
export function chart({ key, label, better }, versions) {
  const values = versions.map(({ figures }) => figures[key]);
  const levels = ticks(values);
  const [low, high] = [levels[0], levels.at(-1)];
  const digits = Math.max(0, Math.ceil(-Math.log10(levels[1] - low) - 0.01));
  const x = (place) => `${16 + (82 * (place + 0.5)) / versions.length}%`;
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * (value - low)) / (high - low);

  const rule = (value) => [
    svg("line", { class: "rule", x1: 46, x2: "100%", y1: y(value), y2: y(value) }),
    svg("text", { x: 0, y: y(value) + 4 }, fixed(value, digits)),
  ];
  const link = (value, n) =>
    svg("line", { class: "link", x1: x(n), y1: y(values[n]), x2: x(n + 1), y2: y(value) });
  const stride = Math.ceil(versions.length / MOST_LABELS);
  const point = ({ version, live, created_at }, n) => [
    svg(
      "circle",
      { class: live && "live", cx: x(n), cy: y(values[n]), r: live ? 6 : 3.5 },
      svg("title", {}, `Version ${version}, ${moment(created_at)}: ${fixed(values[n], 3)}`),
    ),
    (versions.length - 1 - n) % stride === 0 &&
      svg("text", { x: x(n), y: HEIGHT - 6, "text-anchor": "middle" }, `v${version}`),
  ];
  const now = values[versions.findIndex(({ live }) => live)];
  return h(
    "section.card.chart",
    {},
    h("div.caption", {}, h("h3", {}, label), h("span.hint", {}, `${better} is better`)),
    h("p.now", {}, now === undefined ? "–" : fixed(now, 3), h("span.hint", {}, " live")),
    svg(
      "svg",
      { width: "100%", height: HEIGHT, role: "img", "aria-label": `${label} by version` },
      levels.map(rule),
      values.slice(1).map(link),
      versions.map(point),
    ),
  );
}
