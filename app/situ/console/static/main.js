// Chooses the view from the address, and asks for a key when the server does.

import { forgetKey, hasKey, keepKey } from "./api.js";
import { compareView } from "./compare.js";
import { dataView } from "./data.js";
import { field, fill, h } from "./dom.js";
import { sentence } from "./format.js";
import { modelsView } from "./models.js";
import { dismiss, region } from "./states.js";

const VIEWS = new Map(Object.entries({ compare: compareView, data: dataView, models: modelsView }));
const main = document.querySelector("main");
const forget = document.getElementById("forget");

function display(content) {
  dismiss();
  forget.hidden = !hasKey();
  fill(main, content);
}

async function show(event) {
  const name = VIEWS.has(location.hash.slice(1)) ? location.hash.slice(1) : "compare";
  document.title = `${sentence(name)} · situ`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  const view = region("div.view", VIEWS.get(name));
  display(view.element);
  await view.refresh();
  if (event) view.element.querySelector("h1")?.focus();
}

function askForKey(complaint) {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  function onsubmit(event) {
    event.preventDefault();
    keepKey(input.value.trim());
    show(event);
  }
  display(
    h(
      "form.card.key",
      { onsubmit },
      h("h1", {}, "Enter a key"),
      h("p.hint", {}, "The admin key opens everything. It is kept only until this tab closes."),
      field("API key", input),
      complaint && h("p.error", { role: "alert" }, complaint),
      h("button.primary", {}, "Continue"),
    ),
  );
  input.focus();
}

addEventListener("key-refused", () => {
  if (main.querySelector("form.key")) return; // Several requests are refused at once.
  const complaint = hasKey() && "The server does not accept that key.";
  forgetKey();
  askForKey(complaint);
});
addEventListener("key-wanted", () => askForKey(false));
addEventListener("hashchange", show);
document.querySelector("nav").addEventListener("click", (event) => {
  if (event.target.hash === location.hash) show(event);
});
forget.addEventListener("click", () => {
  forgetKey();
  location.reload();
});
show();
