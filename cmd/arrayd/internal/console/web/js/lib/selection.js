// The selection is a dataset and some of its samples. It lives in the address, and goes along from screen to screen.

import { regionsOf } from "./catalogue.js";

/**
 * @typedef {object} Selection
 * @property {string} dataset It is "" if there is none.
 * @property {number[] | null} sids They ascend. Null stands for all samples.
 */

/** An edited address must not make the page count to a billion. */
const MOST_SAMPLES = 2_000_000;

/**
 * @param {URLSearchParams} params
 * @returns {Selection}
 */
export function selectionIn(params) {
  const dataset = params.get("dataset") ?? "";
  /** @type {Set<number>} */
  const sids = new Set();
  let room = MOST_SAMPLES;
  for (const [, first, last = first] of (params.get("samples") ?? "").matchAll(/(\d{1,15})(?:-(\d{1,15}))?/g)) {
    for (let sid = Number(first); sid <= Number(last) && room-- > 0; sid++) sids.add(sid);
  }
  return { dataset, sids: dataset && sids.size > 0 ? [...sids].sort((a, b) => a - b) : null };
}

/**
 * @param {Selection} selection
 * @returns {{dataset: string, samples: string}}
 */
export function paramsOf({ dataset, sids }) {
  const ranges = rangesOf(sids ?? []).map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
  return { dataset, samples: ranges.join(",") };
}

/**
 * Returns AFL for the selected regions.
 * @param {Selection} selection
 */
export function selectionQuery({ dataset, sids }) {
  const regions = regionsOf(dataset);
  if (!sids) return regions;
  const [range, ...others] = rangesOf(sids);
  if (range && others.length === 0 && sids.length > 2) return `filter(${regions}, sid >= ${range[0]} and sid <= ${range[1]})`;
  return `filter(${regions}, sid in (${sids.join(", ")}))`;
}

/** @param {number[]} sids */
function rangesOf(sids) {
  /** @type {[number, number][]} */
  const ranges = [];
  for (const sid of sids.toSorted((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last && last[1] === sid - 1) last[1] = sid;
    else ranges.push([sid, sid]);
  }
  return ranges;
}
