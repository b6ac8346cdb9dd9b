// The dialog that pins a view to a dashboard, or changes how a pinned one is shown.

import { CHART_KINDS } from "../lib/chart.js";
import { axisFields } from "../lib/chart-choice.js";
import { fill, h } from "../lib/dom.js";
import { field, formDialog, select } from "../lib/widgets.js";

/** @import { Entry } from "../lib/catalogue.js" */
/** @import { TileSpec } from "./tile.js" */

/** @type {[string, string][]} */
export const WAYS_TO_SHOW = [["table", "Table"], ["", "Automatic chart"], ...CHART_KINDS.slice(1)];

/**
 * @param {object} options
 * @param {string} options.verb
 * @param {Entry[]} options.views
 * @param {TileSpec} options.spec What is chosen at first.
 * @param {string[]} [options.dashboards] If given, the dialog asks for one of these or for a new name.
 * @param {(spec: TileSpec, dashboard: string) => Promise<unknown>} work
 */
export function tileDialog({ verb, views, spec, dashboards }, work) {
  const axes = { x: spec.x, y: spec.y, value: spec.value };
  const view = select(views.map(({ name }) => name), spec.view, showAxes);
  const show = select(WAYS_TO_SHOW, spec.show, showAxes);
  const axisList = h("div", { className: "field" });
  const dashboard = h("input", { required: true, maxLength: 200, placeholder: "a new name, or one that exists", value: dashboards?.length === 0 ? "Dashboard" : "" });
  dashboard.setAttribute("list", "dashboards");

  function showAxes() {
    const { dimensions = [], attributes = [] } = views.find(({ name }) => name === view.value) ?? {};
    fill(axisList, ...axisFields(show.value, [...dimensions.map(({ name }) => ({ name, type: "int64" })), ...attributes], axes));
  }

  showAxes();
  formDialog(`${verb} a view`, verb, [
    h("div", { className: "form" }, dashboards && field("Dashboard", dashboard), field("View", view), field("Show as", show), axisList),
    h("datalist", { id: "dashboards" }, ...(dashboards ?? []).map((value) => h("option", { value }))),
  ], () => work({ view: view.value, show: show.value, ...axes }, dashboard.value.trim()));
}
