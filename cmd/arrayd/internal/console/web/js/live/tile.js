// One view on a dashboard, as a table or a chart.

import { addressOf } from "../lib/address.js";
import { quoteName } from "../lib/afl.js";
import { isAbort, isUnreachable, oneAtATime, query } from "../lib/api.js";
import { chart } from "../lib/chart.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { columnsOf, grid } from "../lib/grid.js";
import { emptyState, errorBox, spinner } from "../lib/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * What a dashboard keeps of a tile.
 * @typedef {object} TileSpec
 * @property {string} view
 * @property {string} show It is "table", a kind of chart, or "" for the chart that suits the view.
 * @property {string} [x]
 * @property {string} [y]
 * @property {string} [value]
 */

const MOST_ROWS = 1000;

/** @param {TileSpec} spec */
export function queryOf({ view }) {
  return `scan(${quoteName(view)})`;
}

/**
 * @param {TileSpec} spec
 * @param {AbortSignal} signal
 * @param {Child[]} controls
 */
export function tile(spec, signal, controls) {
  const { view, show: kind, x, y, value } = spec;
  const content = kind === "table" ? liveTable(spec, signal) : chart({ query: queryOf(spec), kind, x, y, value }, signal);
  const body = h("div", { className: "fill" }, content.element);
  const time = h("time", { className: "muted", title: "When the view last changed" });
  const title = h("h2", { className: "grow clipped" }, h("a", { href: addressOf("data", { open: `view:${view}` }) }, view));
  return {
    view,
    element: h("section", { className: "tile card", ariaLabel: view }, h("header", { className: "row" }, title, time, ...controls), body),
    refresh() {
      if (!content.element.isConnected) fill(body, content.element);
      time.textContent = new Date().toLocaleTimeString("en-GB");
      content.refresh();
    },
    /** @param {unknown} error */
    fail: (error) => fill(body, errorBox(error)),
  };
}

/**
 * @param {TileSpec} spec
 * @param {AbortSignal} signal
 */
function liveTable(spec, signal) {
  const element = h("div", { className: "fill" }, spinner("Reading the view"));
  const note = h("div", { className: "toolbar pager muted" }, `The first ${count(MOST_ROWS)} rows`);
  /** @type {ReturnType<typeof grid> | undefined} */
  let table;
  let shownColumns = "";
  const refresh = oneAtATime(async () => {
    try {
      const result = await query(queryOf(spec), { limit: MOST_ROWS, signal });
      // These dimensions only number the rows.
      const first = result.columns.findLastIndex(({ name }) => ["$n", "instance_id", "value_no"].includes(name)) + 1;
      // One table is kept for as long as the columns are, so that it stays sorted and scrolled as the user left it.
      if (!table || shownColumns !== JSON.stringify(result.columns)) {
        shownColumns = JSON.stringify(result.columns);
        table = grid({ label: spec.view, columns: columnsOf(result).slice(first), rows: [] });
      }
      // A fraction's last digits would only flicker.
      table.setRows(result.rows.map((row) => row.slice(first).map((cell) => (typeof cell === "number" && !Number.isInteger(cell) ? rounded(cell) : cell))));
      note.hidden = !result.more;
      if (result.rows.length === 0) fill(element, emptyState("No rows yet", "They will show here as they arrive."));
      else if (!table.isConnected) fill(element, table, note);
    } catch (error) {
      if (!isAbort(error) && !isUnreachable(error)) fill(element, errorBox(error)); // the dashboard itself says that the server is away
    }
  });
  return { element, refresh };
}

/** @param {number} fraction */
function rounded(fraction) {
  return Math.abs(fraction) < 1 ? Number(number(fraction)) : fraction.toFixed(2);
}
