// Deals a track's samples into rows. Samples of one colour lie together, and where there are
// more samples than rows of pixels, neighbours of one colour share a row.

import { clamp } from "../lib/clamp.js";
import { naturally } from "../lib/format.js";

/** @import { Sample } from "../lib/catalogue.js" */

/** @typedef {{label: string, series: number, samples: Sample[]}} Row */
/** @typedef {{rows: Row[], rowHeight: number, groups: Row[]}} Layout */

/** Up to so many samples get lanes unless the user chooses, and lanes are never drawn for more than MOST_LANES. */
export const USUAL_LANES = 50;
export const MOST_LANES = 200;

/** A row this high has room for its label. */
export const LABEL_HEIGHT = 14;

/** The style sheet has so many colours for groups. */
export const PALETTE_SIZE = 8;

const HEAT_HEIGHT = 420;
const LANES_HEIGHT = 360;
const MOST_COLOURS = 100;

/**
 * @param {Sample} sample
 * @param {string} name
 */
export const valueOf = (sample, name) => (Object.hasOwn(sample.metadata, name) ? sample.metadata[name].join(", ") : "");

/**
 * Returns the metadata that can colour some samples, and the one that does so unless the user chooses:
 * one for which the palette has enough colours, with a familiar name if possible, and else with values that samples share.
 * @param {Sample[]} samples
 * @param {string[]} names
 */
export function colourings(samples, names) {
  const counted = names.map((name) => ({ name, values: new Set(samples.map((s) => valueOf(s, name))).size }));
  const fitting = counted.filter(({ values }) => values > 1 && values <= PALETTE_SIZE).sort((a, b) => b.values - a.values);
  const familiar = /^(cell([ _]?(line|type))?|tissue|biosample_term_name|condition|group)$/i;
  return {
    names: counted.filter(({ values }) => values <= MOST_COLOURS).map(({ name }) => name),
    usual: (fitting.find(({ name }) => familiar.test(name)) ?? fitting.find(({ values }) => values < samples.length))?.name ?? "",
  };
}

/**
 * @param {Sample[]} samples
 * @param {{colour: string, label: string, isHeat: boolean}} style colour and label name metadata, or are empty
 * @returns {Layout}
 */
export function layOut(samples, { colour, label, isHeat }) {
  const groups = [...Map.groupBy(samples, (sample) => valueOf(sample, colour))]
    .sort(([a], [b]) => Number(a === "") - Number(b === "") || naturally(a, b))
    .map(([value, members], series) => ({ label: value || (colour ? `no ${colour}` : "all samples"), series, samples: members }));
  const perRow = isHeat ? Math.ceil(samples.length / HEAT_HEIGHT) : 1;
  const rows = groups.flatMap((group) =>
    Array.from({ length: Math.ceil(group.samples.length / perRow) }, (_, r) => {
      const members = group.samples.slice(r * perRow, (r + 1) * perRow);
      return { label: valueOf(members[0], label) || members[0].name, series: group.series, samples: members };
    }),
  );
  // Pooled regions are grey, as depth is, since a colour would credit them to a group in another track's key.
  if (samples.length === 1 && Object.keys(samples[0].metadata).length === 0) rows[0].series = -1;
  const rowHeight = heightOfRows(rows.length, isHeat);
  if (rowHeight < LABEL_HEIGHT) for (const row of rows) row.label = groups[row.series].label;
  return { rows, rowHeight, groups: colour ? groups : [] };
}

/**
 * Few samples have the same height as lanes and as heat, so that nothing jumps when a zoom changes one into the other.
 * @param {number} rows
 * @param {boolean} isHeat
 */
function heightOfRows(rows, isHeat) {
  if (isHeat && rows > USUAL_LANES) return Math.max(Math.floor(HEAT_HEIGHT / rows), 1);
  return clamp(Math.floor(LANES_HEIGHT / rows), 16, 64);
}

/**
 * Returns the layout of a picture that pools all samples in one row.
 * @param {string} label
 * @param {number} rowHeight
 * @returns {Layout}
 */
export const pooled = (label, rowHeight) => ({ rows: [{ label, series: -1, samples: [] }], rowHeight, groups: [] });

/**
 * Returns the labels at a track's side: one for each row, or for each run of rows that are too thin for their own.
 * @param {Layout} layout
 */
export function bandsOf({ rows, rowHeight }) {
  /** @type {{label: string, series: number, height: number}[]} */
  const bands = [];
  for (const { label, series } of rows) {
    const last = bands.at(-1);
    if (rowHeight < LABEL_HEIGHT && last?.series === series) last.height += rowHeight;
    else bands.push({ label, series, height: rowHeight });
  }
  return bands;
}
