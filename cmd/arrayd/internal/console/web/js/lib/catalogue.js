// What the database holds.

import { quoteName } from "./afl.js";
import { get } from "./api.js";

/** @typedef {{type: string, calendar?: string, values?: number[]}} Coords */
/** @typedef {{name: string, low: number, high: number, labels?: string, coords?: Coords, properties?: Record<string, string>}} Dimension */
/** @typedef {{name: string, type: string, not_null?: boolean, properties?: Record<string, string>}} Attribute */

/**
 * @typedef {object} Entry
 * @property {string} name
 * @property {"dataset" | "array" | "view" | "stream"} kind
 * @property {Dimension[]} dimensions Of a dataset, those of its regions.
 * @property {Attribute[]} attributes
 * @property {Record<string, string>} [status] Of a view or a stream, its row in list().
 * @property {number} [cells]
 * @property {number} [bytes]
 */

/** @typedef {{sid: number, name: string, metadata: Record<string, string[]>}} Sample */

/**
 * @param {AbortSignal} [signal]
 * @param {{sizes?: boolean}} [options]
 * @returns {Promise<Entry[]>}
 */
export async function fetchCatalogue(signal, { sizes = false } = {}) {
  /** @type {Entry[]} */
  const entries = await get(`/api/catalogue${sizes ? "?sizes" : ""}`, signal);
  return entries.map((entry) => ({ ...entry, dimensions: entry.dimensions ?? [], attributes: entry.attributes ?? [] }));
}

/**
 * @param {string} dataset
 * @param {AbortSignal} [signal]
 * @returns {Promise<{names: string[], samples: Sample[]}>}
 */
export async function fetchSamples(dataset, signal) {
  const listing = await get(`/api/datasets/${encodeURIComponent(dataset)}/samples`, signal);
  // Metadata may be named "constructor", which a sample that lacks it must not inherit.
  for (const sample of listing.samples) Object.setPrototypeOf(sample.metadata, null);
  return listing;
}

/**
 * Returns the name of a dataset's array of regions, as AFL writes it.
 * @param {string} dataset
 */
export function regionsOf(dataset) {
  return quoteName(`${dataset}_RD`);
}

/** @param {{dimensions: Dimension[]}} shape */
export function isRegions({ dimensions }) {
  return ["chr", "left", "right"].every((name) => dimensions.some((dimension) => dimension.name === name));
}

/** @param {string} type */
export function isNumeric(type) {
  return /^(u?int\d+|float|double)$/.test(type);
}
