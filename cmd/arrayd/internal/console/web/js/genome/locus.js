// The arithmetic of what the browser shows.

import { clamp } from "../lib/clamp.js";
import { count } from "../lib/format.js";

/**
 * A stretch of a chromosome. As in a region, left counts from 0 and right is not included.
 * @typedef {{chr: string, left: number, right: number}} Locus
 */

/**
 * A locus as it lies across so many CSS pixels.
 * @typedef {Locus & {pixels: number}} View
 */

/** The closest zoom. */
const FEWEST_BASES = 20;

/** The server takes no position beyond this, which is also far within JavaScript's exact integers. */
const LAST_POSITION = 2 ** 51;

/** @param {Locus} locus */
export const spanOf = (locus) => locus.right - locus.left;

/** @param {Locus} locus */
export const middleOf = (locus) => Math.floor((locus.left + locus.right) / 2);

/**
 * @param {View} view
 * @param {number} position
 */
export const pixelOf = (view, position) => ((position - view.left) / spanOf(view)) * view.pixels;

/**
 * @param {View} view
 * @param {number} pixel
 */
export const positionAt = (view, pixel) => view.left + (pixel / view.pixels) * spanOf(view);

const NUMBER = String.raw`(\d{1,3}(?:,\d{3})+|\d+)`;
// Text copied from a page may have any dash or space.
const BOX = new RegExp(String.raw`^(.+?)\s*:\s*${NUMBER}(?:\s*(?:\p{Pd}|\.\.)\s*${NUMBER})?$`, "u");
const BED_LINE = /^(\S+)\s+(\d+)\s+(\d+)(?:\s|$)/;

/**
 * Reads chr7:55,019,017-55,211,628 or chr7:55019017, whose bases count from 1, or the start of a line of BED.
 * @param {string} text
 * @returns {Locus | null}
 */
export function parseLocus(text) {
  const box = BOX.exec(text.trim());
  const match = box ?? BED_LINE.exec(text.trim());
  if (!match) return null;
  const [first, last] = [match[2], match[3] ?? match[2]].map((digits) => Number(digits.replaceAll(",", "")));
  if (last < first || last > LAST_POSITION) return null;
  return { chr: match[1], left: box ? Math.max(first - 1, 0) : first, right: last };
}

/** @param {Locus} locus */
export const formatLocus = (locus) => `${locus.chr}:${count(locus.left + 1)}-${count(locus.right)}`;

/**
 * Returns a length in bases, kilobases or megabases.
 * @param {number} bases
 */
export function formatLength(bases) {
  if (bases < 1e3) return `${bases} bp`;
  return bases < 999_500 ? `${Number((bases / 1e3).toPrecision(3))} kb` : `${count(Number((bases / 1e6).toPrecision(3)))} Mb`;
}

/**
 * Returns the locus that is nearest to the given start and span, and lies on a chromosome of the given length.
 * @param {string} chr
 * @param {number} left
 * @param {number} span
 * @param {number} length
 * @returns {Locus}
 */
export function fitted(chr, left, span, length = LAST_POSITION) {
  const end = Math.min(length, LAST_POSITION);
  const bases = clamp(Math.round(span), FEWEST_BASES, end);
  const start = clamp(Math.round(left), 0, end - bases);
  return { chr, left: start, right: start + bases };
}

/**
 * Returns a locus with a margin on each side, which is a fraction of its span.
 * @param {Locus} locus
 * @param {number} margin
 */
export function padded(locus, margin) {
  const span = Math.max(spanOf(locus) * (1 + 2 * margin), FEWEST_BASES);
  return fitted(locus.chr, (locus.left + locus.right - span) / 2, span);
}

/**
 * Cuts a view into bins of a pixel or a little more. They start at multiples of their width, so that a peak keeps its shape in a pan.
 * @param {View} view
 */
export function binsOf(view) {
  const mostBins = 4096;
  const width = Math.ceil(spanOf(view) / Math.min(view.pixels, mostBins));
  return { left: Math.floor(view.left / width) * width, right: Math.ceil(view.right / width) * width, width };
}
