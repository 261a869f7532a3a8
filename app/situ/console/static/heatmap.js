// A similarity matrix as a table: every cell holds its number, and its shade repeats it.

import { h } from "./dom.js";
import { count, fixed, longest } from "./format.js";

const SHOWN = 12;

/** The matrix of the commonest conditions, in their own order. `counts` maps names to rows. */
function trimmed({ name, conditions, matrix }, counts) {
  const rows = (place) => counts.get(conditions[place]) ?? 0;
  const kept = [...conditions.keys()].sort((a, b) => rows(b) - rows(a)).slice(0, SHOWN);
  kept.sort((a, b) => a - b);
  return {
    name,
    total: conditions.length,
    conditions: kept.map((place) => conditions[place]),
    matrix: kept.map((a) => kept.map((b) => matrix[a][b])),
  };
}

function heatMap({ name, total, conditions, matrix }, low, high) {
  function cell(value) {
    const share = (value - low) / (high - low || 1);
    return h("td", { "--share": share }, fixed(value, 2));
  }
  const label = (scope) => (text) => h("th", { scope, title: text }, h("span", {}, text));
  const row = (values, place) => h("tr", {}, label("row")(conditions[place]), values.map(cell));
  const grid = h(
    "table.heat",
    { "aria-label": `Similarities of ${name}` },
    h("thead", {}, h("tr", {}, h("td"), conditions.map(label("col")))),
    h("tbody", {}, matrix.map(row)),
  );
  return h(
    "section.card.map",
    { "--conditions": conditions.length, "--letters": longest(conditions) },
    h("h3", {}, name),
    h("div.scrolls", { tabindex: 0, role: "group", "aria-label": name }, grid),
    total > SHOWN && h("p.hint", {}, `The ${SHOWN} commonest of ${count(total)} conditions.`),
  );
}

/** All maps share one range of shades. */
export function heatMaps(similarities, dimensions) {
  const maps = similarities.map((similarity) => {
    const known = dimensions.find(({ name }) => name === similarity.name)?.conditions ?? [];
    return trimmed(similarity, new Map(known.map(({ name, count }) => [name, count])));
  });
  maps.sort((a, b) => a.total - b.total); // Maps of one size share a row.
  const values = maps.flatMap(({ matrix }) => matrix.flat());
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return [
    h("p.legend", {}, `Least alike, ${fixed(low, 2)}`, h("span"), `${fixed(high, 2)}, most alike`),
    h(
      "div.maps",
      {},
      maps.map((map) => heatMap(map, low, high)),
    ),
  ];
}
