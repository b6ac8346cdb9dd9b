// Paints bars and shades. A picture is placed by its own positions and not by the view's, so the
// last one that came can be stretched and moved at once, while the next is on its way.

import { clamp } from "../lib/clamp.js";
import { number } from "../lib/format.js";
import { cssColour, isDark } from "../lib/theme.js";
import { pixelOf } from "./locus.js";
import { PALETTE_SIZE } from "./rows.js";

/** @import { View } from "./locus.js" */
/** @import { Layout } from "./rows.js" */
/** @import { Picture } from "./source.js" */

const FULL_SHADE = 127;

/**
 * Returns the CSS variable for a series. The series -1 is that of all samples together.
 * @param {number} series
 */
export const seriesVariable = (series) => (series < 0 ? "--muted" : `--series-${series % PALETTE_SIZE}`);

/** @type {Map<string, string>} */
const colours = new Map();

/**
 * Returns a colour of the style sheet as #rrggbb. It is remembered, since finding it makes the browser work out all styles again.
 * @param {string} variable
 */
export function colourOf(variable) {
  const key = `${variable} ${isDark()}`;
  const colour = colours.get(key) ?? cssColour(variable);
  colours.set(key, colour);
  return colour;
}

/**
 * Sizes and clears a canvas, and returns a context that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function blank(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const context = contextOf(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  return context;
}

/** @param {HTMLCanvasElement} canvas */
const contextOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/**
 * Returns the nearest edge between the screen's pixels, on which shapes meet without a seam.
 * @param {number} x
 */
export const snapped = (x) => Math.round(x * devicePixelRatio) / devicePixelRatio;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Layout} layout
 * @param {Picture} picture
 * @param {boolean} hasOwnScales
 */
export function paintBars(context, view, { rows, rowHeight }, picture, hasOwnScales) {
  const { request, bins, highs, lows } = picture;
  if (!highs) return;
  const leastHeight = 1.5;
  const edges = Array.from({ length: bins + 1 }, (_, bin) => snapped(pixelOf(view, request.left + bin * request.width)));
  const room = rowHeight - Math.min(rowHeight / 5, 6) - 1;
  const lineColour = colourOf("--line");
  rows.forEach((row, r) => {
    const { low, high } = hasOwnScales ? scaleOfRow(picture, r) : picture;
    /** @param {number} value */
    const yOf = (value) => (r + 1) * rowHeight - 1 - (room * (clamp(value, low, high) - low)) / (high - low || 1);
    context.fillStyle = colourOf("--muted");
    if (hasOwnScales && high > low) context.fillText(low < 0 ? `${number(low)} to ${number(high)}` : number(high), 2, r * rowHeight + 12);
    context.fillStyle = lineColour;
    context.fillRect(0, snapped(yOf(0)), view.pixels, 1);
    context.fillStyle = colourOf(seriesVariable(row.series));
    const first = r * bins;
    for (let from = 0, to = 1; from < bins; from = to++) {
      const [upper, lower] = [highs[first + from], lows?.[first + from]];
      if (Number.isNaN(upper)) continue;
      while (to < bins && highs[first + to] === upper && lows?.[first + to] === lower) to++;
      const bottom = snapped(yOf(Math.min(lower ?? 0, 0)));
      const height = Math.max(bottom - yOf(Math.max(upper, 0)), leastHeight);
      context.fillRect(edges[from], bottom - height, Math.max(edges[to] - edges[from], 1), height);
    }
  });
}

/**
 * @param {Picture} picture
 * @param {number} row
 */
function scaleOfRow({ bins, lows, highs }, row) {
  const finite = [lows, highs].flatMap((values) => [...(values?.subarray(row * bins, (row + 1) * bins) ?? [])]).filter(Number.isFinite);
  return { low: Math.min(0, ...finite), high: Math.max(0, ...finite) };
}

/**
 * Returns an image with a pixel for each shade, in its row's colour. Negative values have the colour of text.
 * @param {Layout} layout
 * @param {Picture} picture
 */
export function heatImage({ rows }, { bins, shades = new Int8Array() }) {
  const faintest = 40;
  const image = new ImageData(bins, rows.length);
  const negative = channelsOf("--text");
  const bytes = image.data;
  rows.forEach((row, r) => {
    const positive = channelsOf(seriesVariable(row.series));
    for (let pixel = r * bins; pixel < (r + 1) * bins; pixel++) {
      const shade = shades[pixel];
      if (shade === 0) continue;
      const colour = shade < 0 ? negative : positive;
      bytes[4 * pixel] = colour[0];
      bytes[4 * pixel + 1] = colour[1];
      bytes[4 * pixel + 2] = colour[2];
      bytes[4 * pixel + 3] = faintest + ((255 - faintest) * Math.abs(shade)) / FULL_SHADE;
    }
  });
  const canvas = Object.assign(document.createElement("canvas"), { width: bins, height: rows.length });
  contextOf(canvas).putImageData(image, 0, 0);
  return canvas;
}

/** @param {string} variable */
const channelsOf = (variable) => [1, 3, 5].map((at) => parseInt(colourOf(variable).slice(at, at + 2), 16));

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Layout} layout
 * @param {Picture} picture
 * @param {HTMLCanvasElement} image
 */
export function paintHeat(context, view, { rows, rowHeight }, { request }, image) {
  const [left, right] = [pixelOf(view, request.left), pixelOf(view, request.right)];
  context.imageSmoothingEnabled = false;
  context.drawImage(image, left, 0, right - left, rows.length * rowHeight);
  const roomForGaps = 8;
  if (rowHeight >= roomForGaps) rows.forEach((_, r) => context.clearRect(0, r * rowHeight, view.pixels, 1));
}
