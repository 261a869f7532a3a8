// One ranked list. Each row opens to its reasons and a way to rate it.

import { badge, button, field, h } from "./dom.js";
import { fixed } from "./format.js";
import { breakdown, mainReasons } from "./reasons.js";
import { empty } from "./states.js";

const placeIn = (answer, item) => answer.items.findIndex((entry) => entry.item === item);

/** What the answer rests on. */
function footing({ items, basis, ignored, model, rates }, other, otherName) {
  const same = items.length > 1 && items.every(({ item }, n) => item === other.items[n]?.item);
  return h(
    "p.footing",
    {},
    basis === "personal" ? badge("Personal", "good") : badge("Fallback: no history", "warn"),
    ignored.length > 0 && badge(`Ignored: ${ignored.join(", ")}`, "warn"),
    same && badge(`Same as ${otherName}`),
    h("span.hint", {}, `${model.algorithm}, version ${model.version}`),
    rates !== undefined && h("span.hint.column", {}, rates ? "Predicted rating" : "Ranks only"),
  );
}

function movement(from, to) {
  if (from < 0) return badge("New", "good");
  if (from === to) return null;
  return from > to ? badge(`↑ Up ${from - to}`, "good") : badge(`↓ Down ${to - from}`);
}

function predicted({ rating, interval }) {
  const range = interval && `${fixed(interval.low, 1)}–${fixed(interval.high, 1)}`;
  return h(
    "span.predicted",
    { title: "Predicted rating" + (range ? ", and where 80 % of ratings should fall" : "") },
    h("span.unseen", {}, "Predicted rating "),
    h("strong", {}, fixed(rating, 1)),
    range && h("small", {}, h("span.unseen", {}, ", likely "), range),
  );
}

/** A button per step of a short scale; otherwise a box. */
function rater(scale, rate) {
  const steps = scale && Number.isInteger(scale.low) ? scale.high - scale.low : 0;
  if (Number.isInteger(steps) && steps >= 2 && steps <= 10) {
    const values = Array.from({ length: steps + 1 }, (_, step) => scale.low + step);
    const buttons = values.map((n) => button(n, () => rate(n), { "aria-label": `Rate ${n}` }));
    return h("div.rater", {}, h("span.hint", {}, "Rate it in this situation"), buttons);
  }
  const bounds = { min: scale?.low, max: scale?.high };
  const input = h("input", { type: "number", step: "any", required: true, ...bounds });
  function onsubmit(event) {
    event.preventDefault();
    rate(input.valueAsNumber);
  }
  const label = scale ? `Rating, ${scale.low} to ${scale.high}` : "Rating";
  return h("form.rater", { onsubmit }, field(label, input), h("button", {}, "Rate"));
}

/** `before` is the list to show movement against, and `other` the one beside it. */
export function rankedList(answer, { name, other, otherName, before, scale, rate }) {
  function row(entry, place) {
    const [there, from] = [placeIn(other, entry.item), before && placeIn(before, entry.item)];
    const prediction = answer.predictions?.[place];
    const summary = h(
      "summary",
      { id: `${name}-${place}` },
      h("span.place", {}, place + 1),
      h(
        "span.what",
        {},
        h("span.title", {}, entry.title ?? entry.item),
        before && movement(from, place),
        h("span.hint", {}, mainReasons(entry).join(" · ")),
      ),
      there < 0 ? badge(`Only in ${name}`, "own") : badge(`#${there + 1} in ${otherName}`),
      prediction && predicted(prediction),
    );
    const inside = h(
      "div.inside",
      {},
      entry.title !== undefined && h("p.hint", {}, "Item ", h("code", {}, entry.item)),
      breakdown(entry),
      rate && rater(scale, (rating) => rate(entry, rating, summary.id)),
    );
    const slide = before && { class: "moved", "--rows": from < 0 ? 1 : from - place };
    return h("li", slide, h("details", { open: place === 0 && !before }, summary, inside));
  }
  return [
    footing(answer, other, otherName),
    answer.items.length
      ? h("ol.ranked", {}, answer.items.map(row))
      : empty("Nothing to recommend", "Every item is rated or hidden. Try leaving out less."),
  ];
}
