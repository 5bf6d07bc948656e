import { say } from "./words.js";

export const runPath = (id) => `runs/${encodeURIComponent(id)}`;
export const runLink = (id) => `#/${runPath(id)}`;

export async function call(method, path, body, headers = {}) {
  if (body && !(body instanceof FormData)) {
    [body, headers] = [JSON.stringify(body), { "Content-Type": "application/json" }];
  }
  const response = await fetch(path, { method, body, headers }).catch(() => {
    throw Object.assign(new Error(say("offline")), { status: 0 });
  });
  const value = await response.json().catch(() => ({}));
  if (response.ok) return value;
  throw Object.assign(new Error(value.detail ?? response.statusText), { status: response.status });
}

// Whether the server, or a proxy in front of it, may answer a little later.
export const isPassing = (error) => [0, 502, 503, 504].includes(error.status);

export async function deleteRun(id) {
  if (!confirm(say("confirm_delete"))) return;
  await call("DELETE", runPath(id));
  location.hash = "#/";
}
