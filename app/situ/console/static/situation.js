// Choosing a situation.

import { field, h, select, suggesting } from "./dom.js";
import { plural } from "./format.js";

const IN_VIEW = 3;
const LISTED = 200;

export const rowsOf = ({ conditions }) => conditions.reduce((sum, { count }) => sum + count, 0);

/** The dimensions that most rows have come first, and those that never vary last. */
export function bestKnownFirst(dimensions) {
  const weight = (dimension) => (dimension.conditions.length > 1 ? rowsOf(dimension) : 0);
  return dimensions.toSorted((a, b) => weight(b) - weight(a));
}

/** Two situations that differ: the commonest conditions, and the next commonest. */
export function contrasting(dimensions) {
  const leading = dimensions.slice(0, IN_VIEW).map((d) => [d.name, d.conditions]);
  return [0, 1].map(
    (place) =>
      new Map(leading.filter(([, c]) => c[place]).map(([name, c]) => [name, c[place].name])),
  );
}

/** Controls that edit `situation`, a Map from dimension to condition. */
export function situationEditor(dimensions, situation, changed) {
  for (const name of situation.keys()) {
    if (!dimensions.some((dimension) => dimension.name === name)) situation.delete(name);
  }
  const rest = dimensions.slice(IN_VIEW);
  const summary = h("summary");
  function summarise() {
    const set = rest.filter(({ name }) => situation.has(name)).length;
    summary.textContent = plural(rest.length, "more dimension") + (set ? `, ${set} set` : "");
  }
  function control(dimension) {
    function onchange({ target }) {
      if (target.value.trim()) situation.set(dimension.name, target.value);
      else situation.delete(dimension.name);
      summarise();
      changed();
    }
    const value = situation.get(dimension.name) ?? "";
    const names = dimension.conditions.slice(0, LISTED).map(({ name }) => name);
    const listable = (dimension.kind ?? "category") === "category" && names.length < LISTED;
    names.sort((a, b) => a.localeCompare(b, undefined, { numeric: true }));
    return field(
      dimension.name,
      listable
        ? select([["", "(not given)"], ...names.map((name) => [name, name])], value, { onchange })
        : suggesting(names, { value, placeholder: "(not given)", onchange }),
    );
  }
  summarise();
  return [
    h("div.fields", {}, dimensions.slice(0, IN_VIEW).map(control)),
    rest.length > 0 && h("details.more", {}, summary, h("div.fields", {}, rest.map(control))),
    !dimensions.length && h("p.hint", {}, "The data has no context, so all situations are alike."),
  ];
}
