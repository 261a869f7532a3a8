// The Models view: versions, the training form and the runs, kept up to date.

import { get } from "./api.js";
import { chosen, modelChooser, settle } from "./chooser.js";
import { badge, fill, h, heading, table } from "./dom.js";
import { moment, sentence } from "./format.js";
import { announce, empty, region } from "./states.js";
import { trainingForm } from "./train.js";
import { modelDetails, recipe } from "./versions.js";

const TONES = { queued: "own", running: "own", succeeded: "good", rejected: "warn", failed: "bad" };
const CAUSES = { request: "on request", schedule: "on schedule", refit: "to refit" };
const [BUSY_MS, IDLE_MS] = [500, 5000];

const isActive = ({ status }) => status === "queued" || status === "running";

function runs(trainings) {
  if (!trainings.length)
    return empty("No runs yet", "Each training is listed here, with its outcome.");
  const columns = {
    Run: ({ id, created_at }) => [`#${id}`, h("small", {}, moment(created_at))],
    Model: ({ model, cause }) => [model, h("small", {}, CAUSES[cause])],
    Algorithm: recipe,
    Status: ({ status }) => badge(sentence(status), TONES[status]),
    Reason: ({ reason }) => reason ?? "–",
  };
  return h("div.card.flush", {}, table("Training runs", columns, trainings));
}

/** Runs are read first, so that a finished one's version is among the models. */
async function load() {
  const { trainings } = await get("trainings");
  return { trainings, ...(await get("models")) };
}

export async function modelsView() {
  let [known, algorithms] = await Promise.all([load(), get("algorithms")]);
  let awaited, timer;
  const form = h("div");
  const history = h("div");

  const details = region("div.view", async () => {
    const model = settle(known.models);
    const chooser = modelChooser(known.models, choose);
    return [
      heading("h1", "Models", "What is live, how good it is, and what was trained.", chooser),
      model?.versions.length
        ? modelDetails(model, update)
        : empty("No model yet", "Train one below, or run `situ train`."),
    ];
  });

  function draw() {
    fill(history, runs(known.trainings));
    return details.refresh();
  }

  function choose() {
    fill(form, trainingForm(algorithms, settle(known.models), queued));
    return draw();
  }

  function queued(training) {
    awaited = training.id;
    announce(`Run #${training.id} is queued.`);
    update();
  }

  function watch() {
    clearTimeout(timer);
    timer = setTimeout(update, known.trainings.some(isActive) ? BUSY_MS : IDLE_MS);
  }

  const trouble = h("p.note", { role: "alert" });
  async function update() {
    if (!form.isConnected) return;
    try {
      const before = JSON.stringify(known);
      known = await load();
      const ended = known.trainings.find((run) => run.id === awaited && !isActive(run));
      if (ended && form.isConnected) {
        awaited = undefined;
        if (ended.version !== null) chosen.model = ended.model;
        announce(`Run #${ended.id}, ${ended.status}: ${ended.reason}`);
      }
      fill(trouble);
      if (ended || JSON.stringify(known) !== before) await draw();
    } catch (error) {
      fill(trouble, `This view may be out of date. ${error.message}`);
    }
    watch();
  }

  await choose();
  watch();
  const warning =
    "A new version replaces the live one. To try something beside it, give a new model name.";
  return [
    trouble,
    details.element,
    heading("h2", "Train", warning),
    form,
    heading("h2", "Training runs", "The latest runs of all models."),
    history,
  ];
}
