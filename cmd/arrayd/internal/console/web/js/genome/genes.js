// Paints genes as other browsers do: a line with arrows along the strand, and on it the exons, which are thicker where they code.

import { clamp } from "../lib/clamp.js";
import { pixelOf } from "./locus.js";
import { colourOf, snapped } from "./paint.js";

/** @import { View } from "./locus.js" */
/** @import { Gene } from "./source.js" */

/** @typedef {{gene: Gene, row: number, left: number, right: number, labelLeft: number | null}} PlacedGene */

export const GENE_ROW_HEIGHT = 30;
/** A track's rows do not follow its genes, or else the tracks below it would jump during a pan. The first choice is the usual one. */
export const GENE_ROW_CHOICES = ["3", "1", "6", "12", "24"];

/**
 * Puts the genes on rows so that neither they nor their names touch. A gene for which no row has
 * room is drawn over its neighbours in the last row, without a name.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Gene[]} genes
 * @param {number} rows
 * @returns {PlacedGene[]}
 */
export function placeGenes(context, view, genes, rows) {
  const gap = 6;
  const ends = Array(rows).fill(-Infinity);
  return genes
    .filter(({ extent }) => extent[1] >= view.left && extent[0] < view.right)
    .map((gene) => {
      const [left, right] = gene.extent.map((position) => clamp(pixelOf(view, position), 0, view.pixels));
      const width = context.measureText(gene.name).width;
      const labelLeft = clamp((left + right - width) / 2, 0, view.pixels - width);
      const row = ends.findIndex((end) => end + gap <= Math.min(left, labelLeft));
      if (row < 0) return { gene, row: rows - 1, left, right, labelLeft: null };
      ends[row] = Math.max(right, labelLeft + width);
      return { gene, row, left, right, labelLeft };
    });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {PlacedGene[]} placed
 */
export function paintGenes(context, view, placed) {
  const [thin, thick] = [3, 5.5];
  const [ink, text] = [colourOf("--accent"), colourOf("--text")];
  for (const { gene, row, left, right, labelLeft } of placed) {
    const middle = row * GENE_ROW_HEIGHT + 9.5;
    /**
     * @param {number} from
     * @param {number} to
     * @param {number} half
     */
    const box = (from, to, half) => {
      const [x, end] = [Math.max(snapped(pixelOf(view, from)), -2), Math.min(snapped(pixelOf(view, to)), view.pixels)];
      if (from <= to && x <= end) context.fillRect(x, snapped(middle - half), Math.max(end - x, 1), 2 * half);
    };
    context.fillStyle = context.strokeStyle = ink;
    context.fillRect(left, middle - 0.5, right - left, 1);
    paintArrows(context, gene.strand, left, right, middle);
    for (const [from, to] of gene.exons) {
      box(from, to, thin);
      if (gene.coding) box(Math.max(from, gene.coding[0]), Math.min(to, gene.coding[1]), thick);
    }
    if (gene.exons.length === 1 && gene.exons[0][1] - gene.exons[0][0] === gene.extent[1] - gene.extent[0]) {
      context.strokeStyle = colourOf("--panel"); // The gene is one box, which has covered its arrows.
      paintArrows(context, gene.strand, left, right, middle);
    }
    context.fillStyle = text;
    if (labelLeft !== null) context.fillText(gene.name, labelLeft, middle + 17);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} strand
 * @param {number} left
 * @param {number} right
 * @param {number} middle
 */
function paintArrows(context, strand, left, right, middle) {
  const [gap, size] = [22, 2.5];
  if (strand !== "+" && strand !== "-") return;
  const back = strand === "+" ? -size : size;
  context.beginPath();
  for (let x = left + gap / 2; x < right - size; x += gap) {
    context.moveTo(x + back, middle - size);
    context.lineTo(x, middle);
    context.lineTo(x + back, middle + size);
  }
  context.stroke();
}
