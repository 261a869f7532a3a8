// The Compare view: one user's lists in two situations.

import { get, post, remove, unless } from "./api.js";
import { chosen, listModels, modelChooser } from "./chooser.js";
import { button, field, h, heading, select, suggesting } from "./dom.js";
import { rankedList } from "./list.js";
import { bestKnownFirst, contrasting, situationEditor } from "./situation.js";
import { announce, attempt, empty, noData, region, toTraining } from "./states.js";

const SIDES = ["A", "B"];
const EXCLUSIONS = [
  ["", "Server default"],
  ["rated", "All that is rated"],
  ["situation", "Rated in the situation"],
  ["none", "Nothing"],
];

/** Kept while other views are shown. */
const asked = { user: undefined, exclude: "", situations: undefined };

/** A list with its predictions. With no user it is a new visitor's, who has none. */
async function ask(situation) {
  const { user, exclude } = asked;
  const about = { context: Object.fromEntries(situation), model: chosen.model };
  const who = user ? { user } : { history: [] };
  const question = { ...who, ...about, exclude: exclude || undefined, explain: true };
  const answer = { ...(await post("recommendations", question)), user, context: about.context };
  if (!user || !answer.items.length) return answer;
  const items = answer.items.map(({ item }) => item);
  const rated = await unless(422, post("predictions", { user, items, ...about }));
  return { ...answer, rates: rated !== null, predictions: rated?.predictions };
}

function lists(scale) {
  let shown;
  const { element, refresh } = region("div.lists", async (before) => {
    const answers = await Promise.all(asked.situations.map(ask));
    shown = answers;
    return answers.map((answer, side) =>
      h(
        "section.card.side",
        { "data-side": SIDES[side], "aria-label": `List ${SIDES[side]}` },
        rankedList(answer, {
          name: SIDES[side],
          other: answers[1 - side],
          otherName: SIDES[1 - side],
          before: before?.[side],
          scale,
          rate: answer.user ? (...what) => attempt(() => rate(answer, ...what)) : null,
        }),
      ),
    );
  });

  async function rate({ user, context }, { item, title }, rating, rowId) {
    async function showMovement() {
      await refresh(shown);
      document.getElementById(rowId)?.focus({ preventScroll: true });
    }
    async function erase() {
      const situation = Object.entries(context).map(([name, value]) => [`context.${name}`, value]);
      await remove("ratings", { user, item, ...Object.fromEntries(situation) });
      announce("The rating is deleted.");
      await showMovement();
    }
    await post("ratings", { user, item, rating, context });
    const undo = button("Delete rating", () => attempt(erase));
    announce(`Stored: ${user} rates “${title ?? item}” ${rating}.`, undo);
    await showMovement();
  }
  return { element, changed: () => refresh() };
}

function controls(users, models, changed) {
  const setter = (name) => (event) => {
    asked[name] = event.target.value.trim();
    changed();
  };
  const user = { value: asked.user ?? "", placeholder: "A new visitor", onchange: setter("user") };
  return [
    field("User", suggesting(users, user)),
    field("Leave out", select(EXCLUSIONS, asked.exclude, { onchange: setter("exclude") })),
    modelChooser(models, changed),
  ];
}

export async function compareView() {
  const [context, models, page, scale] = await Promise.all([
    get("context"),
    listModels(),
    unless(403, get("ratings", { limit: 1000 })),
    unless(403, get("scale")),
  ]);
  const title = (...more) => heading("h1", "Compare", "One user, two situations.", ...more);
  const users = [...new Set(page?.ratings.map(({ user }) => user))];
  if (models?.every(({ live }) => live === null)) {
    const untrained = empty(
      "No model yet",
      "Lists need a model trained on the data.",
      toTraining(),
    );
    return [title(), users.length || context.dimensions.length ? untrained : noData()];
  }

  const dimensions = bestKnownFirst(context.dimensions);
  asked.user ??= users[0];
  asked.situations ??= contrasting(dimensions);
  const { element, changed } = lists(scale);
  const editor = (name, side) =>
    h(
      "section.card.side",
      { "data-side": name, "aria-label": `Situation ${name}` },
      h("h2", {}, `Situation ${name}`),
      situationEditor(dimensions, asked.situations[side], changed),
    );
  const view = [
    title(controls(users, models, changed)),
    !page && h("p.note", {}, "This key cannot list users or models, so type their names."),
    h("div.comparison", {}, SIDES.map(editor), element),
  ];
  changed();
  return view;
}
