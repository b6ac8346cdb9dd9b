// An address is #/SCREEN?PARAMETERS. It holds all that is needed to show the same thing again.

/** @import { Params } from "./screen.js" */

/** @returns {{name: string, params: URLSearchParams}} */
export function currentAddress() {
  const [, name = "", search = ""] = /^#\/([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { name, params: new URLSearchParams(search) };
}

/**
 * @param {URLSearchParams} params
 * @param {Params} changes
 */
export function change(params, changes) {
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const each of [value ?? []].flat()) {
      if (each !== "") params.append(name, String(each));
    }
  }
  return params;
}

/**
 * @param {string} name
 * @param {URLSearchParams} params
 */
export function formatAddress(name, params) {
  // Colons and commas need no escape, and loci and lists of samples read better without.
  const search = params.toString().replace(/%3A|%2C/g, decodeURIComponent);
  return `#/${name}${search && "?"}${search}`;
}

/**
 * Returns the pairs of texts that a parameter holds as JSON. What an edited address has instead is dropped.
 * @param {URLSearchParams} params
 * @param {string} name
 * @returns {Map<string, string>}
 */
export function pairsIn(params, name) {
  try {
    return new Map(Object.entries(JSON.parse(params.get(name) ?? "{}")).map(([key, value]) => [key, String(value)]));
  } catch {
    return new Map();
  }
}

/** @param {Map<string, string>} pairs */
export function formatPairs(pairs) {
  return pairs.size > 0 ? JSON.stringify(Object.fromEntries(pairs)) : null;
}

/**
 * Returns the address of a screen. It has the current selection, unless params gives another.
 * @param {string} name
 * @param {Params} [params]
 */
export function addressOf(name, params = {}) {
  const current = currentAddress().params;
  const dataset = current.get("dataset");
  const samples = "dataset" in params && params.dataset !== dataset ? null : current.get("samples");
  return formatAddress(name, change(new URLSearchParams(), { dataset, samples, ...params }));
}

/**
 * Opens a screen, even if it is open at that address already.
 * @param {string} name
 * @param {Params} [params]
 */
export function go(name, params) {
  const address = addressOf(name, params);
  if (address !== location.hash) history.pushState(null, "", address);
  reopen();
}

/** Opens the current address afresh. */
export function reopen() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
