// The parts of a score, in words.

import { h } from "./dom.js";
import { fixed, sentence } from "./format.js";

const SHOWN = 5;

function label(part) {
  if (part.item !== undefined) {
    const title = `“${part.title ?? part.item}”`;
    if (part.rating === undefined) return `Chose ${title}`;
    return `Rated ${title} ${Number(part.rating.toFixed(2))}`;
  }
  if (part.dimension !== undefined) return `${part.dimension}: ${part.condition ?? "not given"}`;
  return sentence(part.name.replaceAll("_", " "));
}

const isUndivided = (parts) => parts.every(({ name }) => name === "score");

/** The baseline is about the same for every item, so it is no reason for any of them. */
const isReason = ({ name }) => name !== "baseline";

/** The two parts that add most, but for remainders such as `other history`. */
export function mainReasons({ parts = [] }) {
  if (isUndivided(parts)) return [];
  const helping = parts.filter(
    (part) => isReason(part) && part.value > 0 && !part.name.startsWith("other "),
  );
  return helping
    .sort((a, b) => b.value - a.value)
    .slice(0, 2)
    .map(label);
}

/** The largest parts as bars. With the rest, they add up to the score. */
export function breakdown({ score, parts = [] }) {
  if (isUndivided(parts)) {
    return h(
      "p.hint",
      {},
      `Score ${fixed(score, 2)}. This algorithm does not divide it into reasons.`,
    );
  }
  const sorted = parts.filter(isReason).sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  const shown = sorted.slice(0, sorted.length > SHOWN + 1 ? SHOWN : undefined);
  const rest = sorted.slice(shown.length);
  if (rest.length) {
    const value = rest.reduce((sum, part) => sum + part.value, 0);
    shown.push({ name: `${rest.length} smaller parts`, value });
  }
  const largest = Math.max(...shown.map(({ value }) => Math.abs(value))) || 1;
  const digits = largest < 0.1 ? 3 : 2;
  shown.push(...parts.filter((part) => !isReason(part)));
  const row = (part) =>
    h(
      "tr",
      {},
      h(
        "th",
        { scope: "row" },
        label(part),
        h("small", {}, Object.values(part.context ?? {}).join(", ")),
      ),
      h("td.swing", {}, isReason(part) && h("span", { "--share": part.value / largest })),
      h("td", {}, (part.value > 0 ? "+" : "") + fixed(part.value, digits)),
    );
  const total = [h("th", { scope: "row", colspan: 2 }, "Score"), h("td", {}, fixed(score, digits))];
  return h(
    "table.parts",
    { "aria-label": "Reasons" },
    h("tbody", {}, shown.map(row)),
    h("tfoot", {}, h("tr", {}, total)),
  );
}
