// The form that starts a training. Its fields come from each algorithm's JSON Schema.

import { post } from "./api.js";
import { badge, field, fill, h, newId, select } from "./dom.js";
import { typed } from "./format.js";

/** JSON where it is that, and otherwise text, as `situ train --set` reads it. */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function parameterField(name, schema, own) {
  const id = newId();
  const value = own === undefined ? "" : typed(own);
  const placeholder = schema.default === null ? "" : typed(schema.default ?? "");
  const choices = schema.type === "boolean" ? ["true", "false"] : schema.enum;
  const attributes = { name, "aria-describedby": id };
  const control = choices
    ? select([["", `Default (${placeholder})`], ...choices.map((c) => [c, c])], value, attributes)
    : h("input", { ...attributes, value, placeholder, autocomplete: "off" });
  return h("div", {}, field(name, control), h("small", { id }, schema.description));
}

/** `model` is the chosen one, if any exists; `queued` is told of each new training. */
export function trainingForm(algorithms, model, queued) {
  const name = h("input", {
    value: model?.name ?? "default",
    required: true,
    pattern: "[a-z0-9_\\-]{1,64}",
    title: "Lower-case letters, digits, _ and -",
    autocapitalize: "none",
  });
  const options = algorithms.map((algorithm) => [algorithm.name, algorithm.name]);
  const choice = select(options, model?.algorithm, { onchange: describe });
  const [about, fields] = [h("p.footing"), h("div.fields.parameters")];
  const details = h("details.more", {}, h("summary", {}, "Parameters"), fields);
  const complaint = h("p.error", { role: "alert" });

  function describe() {
    const { summary, rates, reorders, parameters } = algorithms[choice.selectedIndex];
    const own = choice.value === model?.algorithm ? model.parameters : {};
    fill(
      about,
      h("span.hint", {}, summary),
      badge(rates ? "Predicts ratings" : "Ranks only"),
      reorders && badge("Reorders by situation"),
    );
    fill(
      fields,
      Object.entries(parameters).map(([n, schema]) => parameterField(n, schema, own[n])),
    );
    complaint.remove();
  }

  async function onsubmit(event) {
    event.preventDefault();
    const controls = [...fields.querySelectorAll("[name]")];
    const given = controls.filter(({ value }) => value.trim());
    const parameters = Object.fromEntries(given.map((c) => [c.name, parsed(c.value)]));
    for (const control of controls) control.ariaInvalid = null;
    complaint.remove();
    try {
      queued(await post("trainings", { model: name.value, algorithm: choice.value, parameters }));
    } catch (error) {
      fill(complaint, error.message);
      const culprit = controls.find((control) => error.field?.split(".").includes(control.name));
      (culprit?.parentElement ?? about).after(complaint);
      if (!culprit) return;
      details.open = true;
      culprit.ariaInvalid = "true";
      culprit.focus();
    }
  }

  describe();
  const start = h("button.primary", {}, "Train");
  return h(
    "form.card.train",
    { onsubmit, "aria-label": "Train" },
    h("div.controls", {}, field("Model name", name), field("Algorithm", choice), start),
    about,
    details,
  );
}
