// The queries and dashboards that are saved in the database.

import { get, send } from "./api.js";

/**
 * Returns the saved queries or dashboards. Any writer can store any body, so its shape must be checked.
 * @param {"query" | "dashboard"} kind
 * @param {AbortSignal} [signal]
 * @returns {Promise<{name: string, body: any}[]>}
 */
export function fetchSaved(kind, signal) {
  return get(`/api/saved/${kind}`, signal);
}

/**
 * @param {"query" | "dashboard"} kind
 * @param {string} name
 * @param {object} body
 */
export async function save(kind, name, body) {
  await send(`/api/saved/${kind}`, { method: "PUT", body: { name, body } });
}

/**
 * @param {"query" | "dashboard"} kind
 * @param {string} name
 */
export async function removeSaved(kind, name) {
  await send(`/api/saved/${kind}?${new URLSearchParams({ name })}`, { method: "DELETE" });
}
