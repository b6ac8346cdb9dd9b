// The table of ranked samples, and the line above it that sums it up.

import { addressOf } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count, counted, number } from "../lib/format.js";
import { grid } from "../lib/grid.js";
import { paramsOf } from "../lib/selection.js";
import { button, noticeList } from "../lib/widgets.js";

/** @import { Result } from "../lib/api.js" */
/** @import { Column } from "../lib/grid.js" */

/** The columns of the server's reply. Metadata may have any name, so they are found by their places. */
const [NAME, SID, N11, N12, ODDS_RATIO, LOG10_P, Q, FIRST_METADATA] = [0, 1, 2, 3, 6, 8, 9, 10];

const SIGNIFICANT = 0.05;
const BROWSED = 10;

/**
 * @param {Result} ranking
 * @param {{dataset: string, fileName: string, isInUniverse: boolean, download: () => unknown}} about
 * @param {HTMLElement} dropZone
 */
export function rankingView({ columns, rows, notices }, { dataset, fileName, isInUniverse, download }, dropZone) {
  const significant = rows.filter((row) => row[Q] !== null && Number(row[Q]) < SIGNIFICANT).length;
  const hasOverlap = rows.some((row) => row[N11] !== 0);
  /** @param {unknown[]} sids */
  const browsing = (sids) => addressOf("genome", paramsOf({ dataset, sids: sids.map(Number) }));
  const verdict = hasOverlap
    ? `${count(significant)} of ${counted(rows.length, "sample")} with q below ${SIGNIFICANT}`
    : `No sample of ${dataset} overlaps it. See whether both are of one assembly.`;
  const top = rows.slice(0, BROWSED).map((row) => row[SID]);
  const summary = h("div", { className: "row search-summary" },
    h("div", { className: "grow" }, h("h1", { className: "clipped" }, fileName), h("p", { className: "muted", role: "status" }, verdict)),
    dropZone,
    top.length > 1 && h("a", { className: "button", href: browsing(top) }, `Browse the top ${top.length}`),
    button("Download CSV", download));

  const strongest = rows.reduce((most, row) => Math.max(most, -Number(row[LOG10_P]) || 0), 0);
  const overlaps = isInUniverse
    ? "The universe's regions that both the file and the sample overlap"
    : "The pairs of a region of the file and one of the sample that overlap";
  /** @type {Column[]} */
  const tested = [
    { name: "rank", numeric: true, width: 70 },
    { name: "sample", render: (name, [rank]) => h("a", { href: browsing([rows[rank - 1][SID]]), title: "Show in the genome browser" }, name) },
    { name: "−log10 p", numeric: true, width: 200, title: "Fisher's exact test. Higher is less likely by chance.", render: (value) => bar(value, strongest) },
    { name: "q", numeric: true, width: 100, title: "p, corrected over the samples after Benjamini and Hochberg", render: probability },
    { name: "odds ratio", numeric: true, width: 110, render: (value) => (value === "Infinity" ? "∞" : typeof value === "number" ? number(value) : "") },
    { name: "overlaps", numeric: true, title: overlaps, render: count },
    { name: "file only", numeric: true, title: "Those of the file that are left when the overlaps are taken away", render: count },
  ];
  const metadata = informativeFirst(rows, columns.length);
  const table = grid({
    label: "Ranked samples",
    columns: [...tested, ...metadata.map((c) => ({ name: columns[c].name }))],
    rows: rows.map((row, i) => [i + 1, row[NAME], 0 - Number(row[LOG10_P]), row[Q], row[ODDS_RATIO], row[N11], row[N12], ...metadata.map((c) => row[c])]),
  });
  return [summary, noticeList(notices), table];
}

/**
 * Returns the columns of metadata. Those that sort the samples into groups come before those that are the same for all, or different for each.
 * @param {unknown[][]} rows
 * @param {number} width
 */
function informativeFirst(rows, width) {
  const all = Array.from({ length: width - FIRST_METADATA }, (_, i) => FIRST_METADATA + i);
  const grouping = all.filter((c) => ![1, rows.length].includes(new Set(rows.map((row) => row[c])).size));
  return [...new Set([...grouping, ...all])];
}

/**
 * @param {number} value
 * @param {number} most
 */
function bar(value, most) {
  const length = h("span");
  length.style.width = `${(100 * value) / (most || 1)}%`;
  return h("span", { className: "search-bar" }, h("span", {}, length), value >= 1000 ? number(value) : value.toFixed(1));
}

/**
 * A double holds nothing much below 1e-300, so a smaller q comes as 0.
 * @param {number | null} q
 */
function probability(q) {
  if (q === null) return "";
  if (q < 1e-300) return "< 1e-300";
  return q < 0.001 ? q.toExponential(1) : q.toFixed(3);
}
