// One model: what is live, its figures over time, and its versions.

import { post } from "./api.js";
import { chart } from "./chart.js";
import { badge, button, h, heading, table } from "./dom.js";
import { count, fixed, moment, pairs, plural } from "./format.js";
import { announce, attempt, confirmed } from "./states.js";

const FIGURES = [
  { key: "ndcg", label: "NDCG@10", better: "Higher" },
  { key: "mae", label: "MAE", better: "Lower" },
  { key: "rmse", label: "RMSE", better: "Lower" },
];

export const recipe = ({ algorithm, parameters }) => [
  algorithm ?? "The model's own",
  h("small", {}, pairs(parameters)),
];

function figure({ figures }, key) {
  const rival = figures[`live_${key}`];
  if (figures[key] === undefined) return "–";
  return [
    fixed(figures[key], 3),
    rival !== undefined && h("small", {}, `live then: ${fixed(rival, 3)}`),
  ];
}

function size({ data, figures }) {
  const rows = [
    data.ratings > 0 && plural(data.ratings, "rating"),
    data.events > 0 && plural(data.events, "event"),
  ];
  const measured = figures.held_out && h("small", {}, `${count(figures.held_out)} held out`);
  return [rows.filter(Boolean).join(", "), measured];
}

function overview(model, rollBack) {
  const live = model.versions.find((version) => version.live);
  const facts = {
    Live: live ? [`Version ${live.version} `, model.held && badge("Held", "warn")] : "None",
    Algorithm: (live ?? model).algorithm,
    Users: live ? count(live.data.users) : "–",
    Items: live ? count(live.data.items) : "–",
    "Schedule (UTC)": h("code", {}, model.schedule),
  };
  const fact = ([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value));
  const hasEarlier = model.versions.some(({ version }) => version < model.live);
  return h(
    "section.card.overview",
    { id: "overview", tabindex: -1, "aria-label": "Live version" },
    h("dl", {}, Object.entries(facts).map(fact)),
    button("Roll back", rollBack, { disabled: !hasEarlier }),
    model.held && h("p.note", {}, "After a rollback, new versions wait until one is promoted."),
  );
}

export function modelDetails(model, refresh) {
  const act = (verb, route, body, question, consequence) => async () => {
    if (!(await confirmed(question, consequence, verb))) return;
    await attempt(async () => {
      const { live } = await post(`models/${model.name}/${route}`, body);
      announce(`Version ${live} of ${model.name} is live.`);
      await refresh();
      document.getElementById("overview")?.focus();
    });
  };
  const rollBack = act(
    "Roll back",
    "rollback",
    {},
    `Roll back ${model.name}?`,
    "The version that was live before answers again, and stays until you promote one.",
  );
  function status({ version, live, problem }) {
    if (problem) return [badge("Cannot be loaded", "bad"), h("small", {}, problem)];
    if (live && !model.held) return badge("Live", "good");
    const question = `Promote version ${version} of ${model.name}?`;
    const consequence = "It answers all requests until a newer version passes the gate.";
    const promote = act("Promote", "promote", { version }, question, consequence);
    const attributes = { id: `promote-${version}`, "aria-label": `Promote version ${version}` };
    return [live && [badge("Live", "good"), " "], button("Promote", promote, attributes)];
  }

  const having = (key) => model.versions.filter(({ figures }) => key in figures).reverse();
  const measured = FIGURES.filter(({ key }) => having(key).length);
  const columns = {
    Version: ({ version, created_at }) => [`v${version}`, h("small", {}, moment(created_at))],
    Algorithm: recipe,
    "Trained on": size,
    ...Object.fromEntries(measured.map(({ key, label }) => [label, (v) => figure(v, key)])),
    Took: ({ seconds }) => `${fixed(seconds, 1)} s`,
    Status: status,
  };
  const about = measured.length
    ? "Each is measured on rows held out when it was trained."
    : "There were too few rows to measure them.";
  return [
    overview(model, rollBack),
    heading("h2", "Versions", about),
    measured.length > 0 &&
      h(
        "div.tiles",
        {},
        measured.map((f) => chart(f, having(f.key))),
      ),
    h("div.card.flush", {}, table("Versions", columns, model.versions)),
  ];
}
