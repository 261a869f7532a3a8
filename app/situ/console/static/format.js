// Numbers, times and situations as they are shown.

export const count = (number) => number.toLocaleString("en");

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const fixed = (number, digits) => number.toFixed(digits).replace("-", "−");

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

export const moment = (iso) =>
  new Date(iso).toLocaleString(undefined, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  });

export const longest = (texts) => Math.max(0, ...texts.map(({ length }) => length));

/** A parameter's value as one would type it. */
export const typed = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** Parameters in a line: `factors: 20, liked: 4`. */
export const pairs = (values) =>
  Object.entries(values)
    .map(([name, value]) => `${name}: ${typed(value)}`)
    .join(", ");
