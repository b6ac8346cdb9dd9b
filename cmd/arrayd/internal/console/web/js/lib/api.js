// The client of the HTTP API, which docs/http.md describes. The window gets "unauthorized" when credentials are refused.

import { isAbort } from "./async.js";

/** @import { Attribute, Dimension } from "./catalogue.js" */

/** @typedef {string | number | boolean | null} Value */
/** @typedef {{operand: string, dimensions: Dimension[], attributes: Attribute[]}} Description */

/**
 * @typedef {object} Result
 * @property {{name: string, type: string}[]} columns
 * @property {Value[][]} rows
 * @property {boolean} more
 * @property {string[]} notices
 * @property {number} seconds
 * @property {string} query The statement whose rows these are.
 * @property {string} [tag]
 */

/** @typedef {{message: string, code?: string, detail?: string, hint?: string, position?: number, needs?: string}} Failure */

export const TOKEN_KEY = "arrayd.token";

export class ApiError extends Error {
  /**
   * @param {Failure} failure
   * @param {number} status It is 0 if no reply came.
   * @param {string[]} [notices] What the server noticed before it failed.
   */
  constructor(failure, status, notices = []) {
    super(failure.message);
    this.status = status;
    this.notices = notices;
    this.code = failure.code;
    this.detail = failure.detail;
    this.hint = failure.hint;
    this.position = failure.position;
    this.needs = failure.needs;
  }
}

/** @param {unknown} error */
export function isUnreachable(error) {
  return error instanceof ApiError && error.status === 0;
}

function authorization() {
  return `Bearer ${localStorage.getItem(TOKEN_KEY) ?? ""}`;
}

export function unreachable() {
  return new ApiError({ message: "The server does not answer.", hint: "See whether arrayd is still running, and try again." }, 0);
}

/**
 * @param {string} path
 * @param {number} status
 * @param {string} text
 */
function refusal(path, status, text) {
  if (status === 401 && path !== "/api/session") dispatchEvent(new Event("unauthorized"));
  if (!text.startsWith('{"error":')) return new ApiError({ message: `The server, or a proxy before it, answered with HTTP status ${status}.` }, status);
  const { error, notices } = JSON.parse(text);
  return new ApiError(error, status, notices);
}

/**
 * Returns a reply that succeeded, or throws.
 * @param {string} path
 * @param {{method?: string, body?: unknown, signal?: AbortSignal}} [options]
 */
export async function send(path, { body, method = body === undefined ? "GET" : "POST", signal } = {}) {
  const isForm = body instanceof FormData; // for which fetch chooses the type
  const headers = { Authorization: authorization(), ...(!isForm && { "Content-Type": "application/json" }) };
  const response = await fetch(path, { method, headers, body: isForm ? body : JSON.stringify(body), signal }).catch((error) => {
    throw isAbort(error) ? error : unreachable();
  });
  if (!response.ok) throw refusal(path, response.status, await response.text());
  return response;
}

/**
 * @param {string} path
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function get(path, signal) {
  return (await send(path, { signal })).json();
}

/**
 * @param {string} path
 * @param {unknown} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function post(path, body, signal) {
  return (await send(path, { body, signal })).json();
}

/**
 * @param {string} path
 * @param {unknown} body
 * @param {AbortSignal} [signal]
 */
export async function postForBlob(path, body, signal) {
  return (await send(path, { body, signal })).blob();
}

/**
 * Gives each line of JSON in a reply as it comes.
 * @param {string} path
 * @param {unknown} body
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<any>}
 */
export async function* events(path, body, signal) {
  const reader = (await send(path, { body, signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece; (piece = (await reader?.read())?.value) !== undefined; ) {
    const lines = (unfinished + piece).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

/**
 * Sends files, and returns the reply's last line of JSON. It uses XMLHttpRequest, since fetch tells nothing of an upload's progress.
 * @param {string} path
 * @param {FormData} form
 * @param {{signal?: AbortSignal, onProgress?: (sent: number, total: number) => void, onEvent?: (event: any) => void}} [options]
 * @returns {Promise<any>}
 */
export function upload(path, form, { signal, onProgress, onEvent } = {}) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const lastLine = () => request.responseText.split("\n").at(-2);
    request.upload.onprogress = (event) => onProgress?.(event.loaded, event.total);
    request.onprogress = () => {
      const line = lastLine();
      if (line && request.status === 200) onEvent?.(JSON.parse(line));
    };
    request.onload = () => {
      const line = lastLine() ?? "";
      if (request.status === 200 && /^\{(?!"error":)|^\[/.test(line)) resolve(JSON.parse(line));
      else reject(refusal(path, request.status, line));
    };
    request.onerror = () => reject(unreachable());
    request.onabort = () => reject(signal?.reason);
    signal?.addEventListener("abort", () => request.abort());
    request.open("POST", path);
    request.setRequestHeader("Authorization", authorization());
    request.send(form);
  });
}

/**
 * Runs one query, which cannot write.
 * @param {string} text
 * @param {{limit?: number, offset?: number, signal?: AbortSignal}} [options]
 * @returns {Promise<Result>}
 */
export function query(text, { limit, offset, signal } = {}) {
  return post("/api/query", { query: text, limit, offset }, signal);
}

/**
 * Runs any statements. Call it only for something that the user has just asked for.
 * @param {string} text
 * @param {{limit?: number, signal?: AbortSignal}} [options]
 * @returns {Promise<Result>}
 */
export function execute(text, { limit, signal } = {}) {
  return post("/api/execute", { query: text, limit }, signal);
}

/**
 * Runs a query with a small result, and returns each row by column name.
 * @param {string} text
 * @param {AbortSignal} [signal]
 * @returns {Promise<Record<string, any>[]>}
 */
export async function records(text, signal) {
  const { columns, rows } = await query(text, { limit: 100_000, signal });
  return rows.map((row) => Object.fromEntries(columns.map(({ name }, i) => [name, row[i]])));
}

/**
 * Returns a query's dimensions and attributes, and the query as AFL that can stand inside another.
 * @param {string} text
 * @param {AbortSignal} [signal]
 * @returns {Promise<Description>}
 */
export async function describe(text, signal) {
  return { dimensions: [], ...(await post("/api/describe", { query: text }, signal)) };
}
