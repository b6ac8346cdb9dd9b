// A query's rows, a page at a time. The server runs the query again for each page, so a result may have any size.

import { describe, query, records } from "./api.js";
import { latest } from "./async.js";
import { clamp } from "./clamp.js";
import { fill, h } from "./dom.js";
import { count, counted } from "./format.js";
import { columnsOf, grid } from "./grid.js";
import { button, emptyState, field, showWhile, toastError } from "./widgets.js";

/** @import { Result } from "./api.js" */
/** @import { Page } from "./screen.js" */

export const PAGE_ROWS = 1000;

/**
 * The first row that is shown is the address's "row".
 * @param {Page} page
 * @param {AbortSignal} signal
 * @param {Result} first The first page.
 */
export function pagedTable(page, signal, first) {
  if (!first.more) {
    if (first.rows.length === 0) return emptyState("No rows", `The columns are ${first.columns.map(({ name }) => name).join(", ")}.`);
    return grid({ label: "Result", columns: columnsOf(first), rows: first.rows });
  }
  const nextSignal = latest(signal);
  const body = h("div", { className: "fill" });
  const position = h("span", { role: "status" });
  const start = button("First", () => turnTo(0));
  const previous = button("Previous", () => turnTo(offset - PAGE_ROWS));
  const next = button("Next", () => turnTo(offset + shown.rows.length));
  const last = button("Last", () => turnToLast().catch(toastError));
  const row = h("input", { type: "number", min: "1", onchange: () => turnTo(row.valueAsNumber - 1) });
  let [offset, shown] = [0, first];
  /** @type {number | undefined} */
  let total;

  /** @param {number} wanted */
  function turnTo(wanted) {
    offset = clamp(Math.floor(wanted) || 0, 0, Number.MAX_SAFE_INTEGER);
    page.remember({ row: offset > 0 ? offset + 1 : null });
    return showWhile(body, "Fetching rows", async () => {
      const pageSignal = nextSignal();
      shown = offset === 0 ? first : await query(first.query, { offset, limit: PAGE_ROWS, signal: pageSignal });
      const length = shown.rows.length;
      if (!shown.more && length > 0) total = offset + length;
      start.disabled = previous.disabled = offset === 0;
      next.disabled = !shown.more;
      last.disabled = offset + length === total;
      fill(position, length > 0 && `Rows ${count(offset + 1)} to ${count(offset + length)}${total ? ` of ${count(total)}` : ""}`);
      if (length === 0) return emptyState("No rows here", `The result has fewer than ${counted(offset + 1, "row")}.`);
      // Sorting one page would look like sorting the result.
      return grid({ label: "Result", columns: columnsOf(shown), rows: shown.rows, sortable: false });
    });
  }

  async function turnToLast() {
    fill(position, "Counting the rows…");
    total ??= Number((await records(`aggregate(${(await describe(first.query, signal)).operand}, count(*) as n)`, signal))[0].n);
    await turnTo(Math.floor((total - 1) / PAGE_ROWS) * PAGE_ROWS);
  }

  turnTo(Number(page.params.get("row")) - 1);
  return h("div", { className: "fill" }, body,
    h("div", { className: "toolbar pager" }, position, h("span", { className: "grow" }), field("Go to row", row),
      h("div", { className: "row" }, start, previous, next, last)));
}
