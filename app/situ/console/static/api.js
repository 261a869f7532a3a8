// The HTTP API, and the key that this tab sends to it.

const KEY = "situ-key";

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const keepKey = (key) => sessionStorage.setItem(KEY, key);
export const forgetKey = () => sessionStorage.removeItem(KEY);

/** A refusal by the server or, with status 0, its silence. */
export class Problem extends Error {
  constructor(status, detail, field) {
    super(detail);
    Object.assign(this, { status, field });
  }
}

async function call(method, path, query = {}, body = undefined) {
  const headers = body ? { "Content-Type": "application/json" } : {};
  if (hasKey()) {
    // A header holds bytes, and the server compares those of UTF-8.
    const bytes = new TextEncoder().encode(sessionStorage.getItem(KEY));
    headers.Authorization = `Bearer ${String.fromCharCode(...bytes)}`;
  }
  const address = `v1/${path}?${new URLSearchParams(query)}`.replace(/\?$/, "");
  const reply = await fetch(address, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Problem(0, "The server did not answer. Check that it is running.");
  });
  if (reply.ok) return reply.status === 204 ? null : reply.json();
  if (reply.status === 401) dispatchEvent(new Event("key-refused"));
  const { detail, field } = await reply.json().catch(() => ({}));
  throw new Problem(reply.status, detail ?? `The server answered ${reply.status}.`, field);
}

export const get = (path, query) => call("GET", path, query);
export const post = (path, body = {}) => call("POST", path, {}, body);
export const remove = (path, query) => call("DELETE", path, query);

/** The answer, or null where the server refuses with this status. */
export function unless(status, request) {
  return request.catch((error) => (error.status === status ? null : Promise.reject(error)));
}
