// A view's first rows, as a table that is read again when the view changes.

import { isUnreachable, post, query } from "../lib/api.js";
import { isAbort, oneAtATime } from "../lib/async.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { columnsOf, grid } from "../lib/grid.js";
import { emptyState, errorBox, spinner } from "../lib/widgets.js";

/** @import { Result, Value } from "../lib/api.js" */

const MOST_ROWS = 1000;

/** The heading for the samples' names, by the column that has their sids. */
const NAME_HEADINGS = new Map([["sid", "sample"], ["b_sid", "b_sample"]]);

/**
 * @param {string} label
 * @param {string} text The query that reads the view.
 * @param {AbortSignal} signal
 */
export function liveTable(label, text, signal) {
  const element = h("div", { className: "fill" }, spinner("Reading the view"));
  const note = h("div", { className: "toolbar pager muted" }, `The first ${count(MOST_ROWS)} rows`);
  /** @type {ReturnType<typeof grid> | undefined} */
  let table;
  let shownColumns = "";
  const refresh = oneAtATime(async () => {
    try {
      const result = await withSampleNames(withoutRowNumbers(await query(text, { limit: MOST_ROWS, signal })), signal);
      // One table is kept for as long as the columns are, so that it stays sorted and scrolled as the user left it.
      if (!table || shownColumns !== JSON.stringify(result.columns)) {
        shownColumns = JSON.stringify(result.columns);
        table = grid({ label, columns: columnsOf(result), rows: [] });
      }
      table.setRows(result.rows.map((row) => row.map(rounded)));
      note.hidden = !result.more;
      if (result.rows.length === 0) fill(element, emptyState("No rows yet", "They will show here as they arrive."));
      else if (!table.isConnected) fill(element, table, note);
    } catch (error) {
      if (!isAbort(error) && !isUnreachable(error)) fill(element, errorBox(error)); // the dashboard itself says that the server is away
    }
  });
  return { element, refresh };
}

/**
 * Drops the dimensions with which sort and grouped_aggregate number their rows. A user's own column may be named instance_id too.
 * @param {Result} result
 * @returns {Result}
 */
function withoutRowNumbers(result) {
  const { columns, rows } = result;
  const numbering = [["$n"], ["instance_id", "value_no"]].find((names) => names.every((name, i) => columns[i]?.name === name)) ?? [];
  return { ...result, columns: columns.slice(numbering.length), rows: rows.map((row) => row.slice(numbering.length)) };
}

/**
 * Puts the samples' names before each column of sids. They are asked for each time, since a load may give a sid to another sample.
 * @param {Result} result
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
async function withSampleNames(result, signal) {
  const { columns, rows } = result;
  /** @param {string} heading */
  const has = (heading) => columns.some(({ name }) => name === heading);
  const unnamed = [...NAME_HEADINGS].filter(([sids, heading]) => has(sids) && !has(heading)).map(([sids]) => sids);
  if (unnamed.length === 0) return result;
  /** @type {Record<string, Record<string, string> | undefined>} */
  const namesByColumn = await post("/api/sample-names", { query: result.query }, signal);
  const names = columns.map(({ name }) => (unnamed.includes(name) ? namesByColumn[name] : undefined));
  return {
    ...result,
    columns: columns.flatMap((column, c) => (names[c] ? [{ name: NAME_HEADINGS.get(column.name) ?? "", type: "string" }, column] : [column])),
    rows: rows.map((row) => row.flatMap((value, c) => (names[c] ? [names[c][String(value)] ?? "", value] : [value]))),
  };
}

/**
 * A fraction's last digits would only flicker.
 * @param {Value} value
 */
function rounded(value) {
  if (typeof value !== "number" || Number.isInteger(value)) return value;
  return Math.abs(value) < 1 ? Number(number(value)) : value.toFixed(2);
}
