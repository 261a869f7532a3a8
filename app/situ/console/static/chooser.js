// The model that every view looks at.

import { get, unless } from "./api.js";
import { field, h, select } from "./dom.js";

export const chosen = { model: "default" };

/** All models, or null if the key may not list them. */
export async function listModels() {
  return (await unless(403, get("models")))?.models ?? null;
}

/** The chosen one of the models; if it is not among them, another is chosen. */
export function settle(models) {
  const model =
    models.find(({ name }) => name === chosen.model) ??
    models.find(({ live }) => live !== null) ??
    models[0];
  chosen.model = model?.name ?? "default";
  return model;
}

export function modelChooser(models, changed) {
  function onchange({ target }) {
    chosen.model = target.value.trim() || "default";
    changed();
  }
  if (models === null) return field("Model", h("input", { value: chosen.model, onchange }));
  if (!settle(models)) return null;
  const options = models.map(({ name }) => [name, name]);
  return field("Model", select(options, chosen.model, { id: "model", onchange }));
}
