// What is shown while waiting, on failure, and where there is nothing to show.

import { button, fill, h } from "./dom.js";

/** The server marks commands with backticks. */
const prose = (text) => text.split("`").map((piece, n) => (n % 2 ? h("code", {}, piece) : piece));

export const empty = (title, text, ...actions) =>
  h("div.empty", {}, h("strong", {}, title), h("p", {}, prose(text)), actions);

export const noData = () =>
  empty(
    "No data yet",
    "Load a file with `situ import ratings.csv`, or send ratings to `POST /v1/ratings`.",
  );

const anotherKey = () => button("Use another key", () => dispatchEvent(new Event("key-wanted")));

export const toTraining = () => h("a.button", { href: "#models" }, "Train a model");

function failure(error, retry) {
  if (error.status === undefined) reportError(error);
  const notice =
    error.status === 403
      ? empty("This key does not open this view", error.message, anotherKey())
      : empty("This could not be loaded", error.message, button("Try again", retry));
  notice.role = "alert";
  return notice;
}

/** An element that `refresh()` fills from `load`. Only the latest call's result is shown. */
export function region(selector, load) {
  const element = h(selector, {}, h("p.loading", {}, "Loading…"));
  let latest = 0;
  async function refresh(...options) {
    const mine = ++latest;
    element.ariaBusy = "true";
    const content = await load(...options).catch((error) => failure(error, () => refresh()));
    if (mine !== latest) return;
    const focused = element.contains(document.activeElement) && document.activeElement.id;
    fill(element, content);
    element.ariaBusy = "false";
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }
  return { element, refresh };
}

/** Say what an action did, until the message is closed or the view changes. */
export function announce(text, ...actions) {
  const close = button("Close", dismiss, { class: "quiet" });
  fill(document.getElementById("toast"), h("div", {}, h("p", {}, text), actions, close));
}

export const dismiss = () => fill(document.getElementById("toast"));

/** Run an action, and say why if it fails. */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    if (error.status === undefined) reportError(error);
    if (error.status === 401) return;
    announce(`That did not work. ${error.message}`, error.status === 403 && anotherKey());
  }
}

/** Whether the user goes ahead. */
export function confirmed(question, consequence, verb) {
  const choices = [
    h("button", { value: "" }, "Cancel"),
    h("button.primary", { value: "yes" }, verb),
  ];
  const dialog = h(
    "dialog.card",
    { "aria-label": question },
    h("h2", {}, question),
    h("p.hint", {}, consequence),
    h("form", { method: "dialog" }, choices),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
