// Building elements. Text only ever becomes a text node, never markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

const isShown = (value) => value !== false && value !== null && value !== undefined;

/** Replace an element's children. Lists are flattened; false and null are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

/** `h("p.hint", {id: "x", onclick, "--share": 0.5}, "text", child)` */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = build(document.createElement(tag), attributes, children);
  if (classes.length) element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const badge = (text, tone) => h("span.badge", { class: tone }, text);

export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

/** A drop-down of [value, label] pairs. */
export function select(options, chosen, attributes = {}) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, options.map(option));
}

let made = 0;
export const newId = () => `id-${++made}`;

/** A text box that suggests values and takes any other. */
export function suggesting(values, attributes) {
  const id = newId();
  return [
    h("input", { list: id, autocomplete: "off", autocapitalize: "none", ...attributes }),
    h(
      "datalist",
      { id },
      values.map((value) => h("option", { value })),
    ),
  ];
}

export function heading(level, title, about, ...controls) {
  const text = h("div", {}, h(level, { tabindex: -1 }, title), about && h("p.hint", {}, about));
  return h("div.heading", {}, text, controls.length > 0 && h("div.controls", {}, controls));
}

/** A table of {heading: row => content}, whose rows become cards on a phone. */
export function table(label, columns, rows) {
  const cells = (row) =>
    Object.entries(columns).map(([name, cell]) =>
      h("td", { "data-label": name }, h("div", {}, cell(row))),
    );
  const headings = Object.keys(columns).map((name) => h("th", { scope: "col" }, name));
  return h(
    "table.records",
    { "aria-label": label },
    h("thead", {}, h("tr", {}, headings)),
    h(
      "tbody",
      {},
      rows.map((row) => h("tr", {}, cells(row))),
    ),
  );
}
