// The Data view: rows per condition, and how alike a model finds the conditions.

import { get, unless } from "./api.js";
import { chosen, listModels, modelChooser } from "./chooser.js";
import { h, heading } from "./dom.js";
import { count, longest, plural } from "./format.js";
import { heatMaps } from "./heatmap.js";
import { bestKnownFirst, rowsOf } from "./situation.js";
import { empty, noData, region, toTraining } from "./states.js";

const IN_VIEW = 10;
const LISTED = 200;

function dimensionCard(dimension) {
  const { conditions } = dimension; // The commonest come first.
  const row = (condition) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, condition.name),
      h("td.bar", {}, h("span", { "--share": condition.count / conditions[0].count })),
      h("td", {}, count(condition.count)),
    );
  const bars = (some) =>
    h("table.counts", { "aria-label": `Rows by ${dimension.name}` }, h("tbody", {}, some.map(row)));
  const [rest, unlisted] = [conditions.slice(IN_VIEW, LISTED), conditions.length - LISTED];
  const facts = [dimension.kind, plural(rowsOf(dimension), "row")].filter(Boolean).join(" · ");
  return h(
    "section.card",
    { "--letters": longest(conditions.map(({ name }) => name)) },
    h("div.caption", {}, h("h3", {}, dimension.name), h("span.hint", {}, facts)),
    bars(conditions.slice(0, IN_VIEW)),
    rest.length > 0 &&
      h(
        "details.more",
        {},
        h("summary", {}, plural(conditions.length - IN_VIEW, "more condition")),
        bars(rest),
        unlisted > 0 && h("p.hint", {}, `${plural(unlisted, "rarer condition")} not shown.`),
      ),
  );
}

async function similarities(dimensions, models) {
  if (models?.every(({ live }) => live === null)) {
    return empty("No model yet", "Similarities are learned in training.", toTraining());
  }
  const answer = await get("context/similarities", { model: chosen.model });
  const { algorithm, version } = answer.model;
  const comparable = answer.dimensions.filter(({ conditions }) => conditions.length > 1);
  if (comparable.length) return heatMaps(comparable, dimensions);
  const text = `Version ${version} (${algorithm}) learned none. \`camf-ics\` is an algorithm that does.`;
  return empty("No similarities", text, toTraining());
}

export async function dataView() {
  const [context, models, page] = await Promise.all([
    get("context"),
    listModels(),
    unless(403, get("ratings", { limit: 1 })),
  ]);
  const dimensions = bestKnownFirst(context.dimensions);
  const title = heading("h1", "Data", "Stored ratings and events per condition.");
  if (!dimensions.length) {
    const hasRows = page?.ratings.length || models?.some(({ live }) => live !== null);
    const text = "No row says in what situation it arose. Send a `context` with each rating.";
    return [title, hasRows ? empty("No context yet", text) : noData()];
  }
  const learned = region("div.view", () => similarities(dimensions, models));
  const chooser = modelChooser(models, learned.refresh);
  learned.refresh();
  return [
    title,
    h("div.tiles", {}, dimensions.map(dimensionCard)),
    heading("h2", "Learned similarities", "How alike the model finds two conditions.", chooser),
    learned.element,
  ];
}
