// A result, as a table, a chart, a heat map or a plan.

import { addressOf } from "../lib/address.js";
import { isSQL } from "../lib/afl.js";
import { describe, query } from "../lib/api.js";
import { isAbort } from "../lib/async.js";
import { isRegions } from "../lib/catalogue.js";
import { chart, CHART_KINDS } from "../lib/chart.js";
import { axisFields } from "../lib/chart-choice.js";
import { fill, h } from "../lib/dom.js";
import { downloadButton } from "../lib/download.js";
import { count, counted, seconds } from "../lib/format.js";
import { columnsOf, grid } from "../lib/grid.js";
import { heatMap, isGrid } from "../lib/heat-map.js";
import { pagedTable } from "../lib/pager.js";
import { button, field, noticeList, select, showWhile, tabbed } from "../lib/widgets.js";

/** @import { Result } from "../lib/api.js" */
/** @import { Page } from "../lib/screen.js" */
/** @import { Tab } from "../lib/widgets.js" */

/**
 * @param {Page} page
 * @param {AbortSignal} signal
 * @param {Result} result
 */
export async function resultView(page, signal, result) {
  const took = seconds(result.seconds);
  if (result.columns.length === 0) {
    return [h("div", { className: "message success", role: "status" }, h("strong", {}, `Done in ${took}`), h("p", {}, result.tag)), noticeList(result.notices)];
  }
  // Charts and downloads put the statement inside another, which SHOW and its like cannot be.
  const shape = await describe(result.query, signal).catch((error) => (isAbort(error) ? Promise.reject(error) : null));
  if (!shape) {
    const cut = result.more ? [`Only the first ${count(result.rows.length)} rows are shown.`] : [];
    return [noticeList([...result.notices, ...cut]), grid({ label: "Result", columns: columnsOf(result), rows: result.rows })];
  }
  /** @type {(Tab | false)[]} */
  const choices = [
    { name: "table", label: "Table", show: async (tabSignal) => pagedTable(page, tabSignal, result) },
    { name: "chart", label: "Chart", show: async (tabSignal) => chartTab(page, tabSignal, result) },
    isGrid(shape) && { name: "heat", label: "Heat map", show: async (tabSignal) => heatMap(page, tabSignal, shape) },
    { name: "plan", label: "Plan", show: async (tabSignal) => planView(page, tabSignal, result.query) },
  ];
  const summary = `${result.more ? "More than " : ""}${counted(result.rows.length, "row")} · ${took}`;
  return [
    noticeList(result.notices),
    ...tabbed(page, signal, choices.filter((choice) => choice !== false),
      h("span", { className: "muted", role: "status" }, summary),
      isRegions(shape) && h("a", { className: "button", href: addressOf("genome", { track: shape.operand }) }, "Show as a track"),
      downloadButton(result.query, page.params.get("saved") ?? "result")),
  ];
}

/**
 * The choices are the address's "chart", "x", "y" and "value".
 * @param {Page} page
 * @param {AbortSignal} signal
 * @param {Result} result
 */
function chartTab(page, signal, result) {
  /** @param {string} name */
  const param = (name) => page.params.get(name) ?? undefined;
  const axes = { x: param("x"), y: param("y"), value: param("value") };
  const kind = select(CHART_KINDS, param("chart") ?? "", () => {
    showAxes();
    redraw();
  });
  const fields = h("div", { className: "row wrap grow" });
  const showAxes = () => fill(fields, ...axisFields(kind.value, result.columns, axes, redraw));
  const request = () => ({ query: result.query, kind: kind.value, ...axes });

  function redraw() {
    page.remember({ chart: kind.value, ...axes });
    picture.change(request());
  }

  showAxes();
  const picture = chart(request(), signal);
  return [h("div", { className: "toolbar" }, field("Kind", kind), fields, picture.saveButton()), picture.element];
}

/**
 * @param {Page} page
 * @param {AbortSignal} signal
 * @param {string} text
 */
export function planView(page, signal, text) {
  const body = h("div", { className: "fill" });
  const inSQL = isSQL(text);
  /** @param {boolean} measures */
  const show = (measures) => showWhile(body, measures ? "Running the query to measure it" : "Planning", async () => {
    const operand = inSQL ? "" : (await describe(text, signal)).operand;
    const statement = inSQL ? `EXPLAIN ${measures ? "ANALYZE " : ""}${text}` : `explain(${operand}${measures ? ", analyze:true" : ""})`;
    const lines = (await query(statement, { signal })).rows.map((row) => String(row.at(-1)));
    page.showAFL([inSQL ? lines[0] : operand, statement]);
    return h("pre", { className: "plan grow", tabIndex: 0, ariaLabel: "Plan" }, inSQL && `${lines.shift()}\n\n`, lines.join("\n"));
  });
  show(false);
  const explanation = `${inSQL ? "First the AFL that the SQL becomes, then its plan. " : ""}Each step stands above its inputs.`;
  return [
    h("div", { className: "toolbar" }, h("span", { className: "muted grow" }, explanation), button("Measure each step", () => show(true))),
    body,
  ];
}
