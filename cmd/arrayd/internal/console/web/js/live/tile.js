// One view on a dashboard, as a table or a chart.

import { addressOf } from "../lib/address.js";
import { quoteName } from "../lib/afl.js";
import { chart } from "../lib/chart.js";
import { fill, h } from "../lib/dom.js";
import { errorBox } from "../lib/widgets.js";
import { liveTable } from "./table.js";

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
  const content = kind === "table" ? liveTable(view, queryOf(spec), signal) : chart({ query: queryOf(spec), kind, x, y, value }, signal);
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
