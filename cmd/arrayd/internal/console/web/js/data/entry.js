// The page of one dataset, array, view or stream.

import { addressOf } from "../lib/address.js";
import { codeBlock, quoteName } from "../lib/afl.js";
import { describe, query, records } from "../lib/api.js";
import { regionsOf } from "../lib/catalogue.js";
import { h } from "../lib/dom.js";
import { downloadButton } from "../lib/download.js";
import { bytes, counted } from "../lib/format.js";
import { grid } from "../lib/grid.js";
import { heatMap, isGrid } from "../lib/heat-map.js";
import { PAGE_ROWS, pagedTable } from "../lib/pager.js";
import { selectionIn, selectionQuery } from "../lib/selection.js";
import { emptyState, tabbed } from "../lib/widgets.js";
import { samplesTab } from "./samples.js";

/** @import { Dimension, Entry } from "../lib/catalogue.js" */
/** @import { Page } from "../lib/screen.js" */
/** @import { Tab } from "../lib/widgets.js" */

/** A dimension without an upper bound reports one of about this size. */
const UNBOUNDED = 2 ** 62 - 1;

/**
 * @param {Page} page
 * @param {Entry} entry
 */
export function entryPage(page, entry) {
  const { name, kind } = entry;
  // Looking at another dataset must not lose samples that were chosen by hand.
  if (kind === "dataset" && !selectionIn(page.params).sids) page.remember({ dataset: name });
  const stored = kind === "dataset" ? regionsOf(name) : quoteName(name);
  const cells = () => {
    const selection = selectionIn(page.params);
    return kind === "dataset" && selection.dataset === name && selection.sids ? selectionQuery(selection) : `scan(${stored})`;
  };
  const actions = h("div", { className: "row" });
  const showActions = () => actions.replaceChildren(...actionsOf(entry, cells()));
  showActions();

  /** @type {(Tab | false)[]} */
  const choices = [
    kind === "dataset" && { name: "samples", label: "Samples", show: (signal) => samplesTab(page, signal, name, showActions) },
    isGrid(entry) && { name: "heat", label: "Heat map", show: async (signal) => heatMap(page, signal, await describe(cells(), signal)) },
    kind !== "stream" && {
      name: "cells",
      label: kind === "dataset" ? "Regions" : "Cells",
      async show(signal) {
        page.showAFL(cells());
        return pagedTable(page, signal, await query(cells(), { limit: PAGE_ROWS, signal }));
      },
    },
    { name: "schema", label: "Schema", show: async () => schemaTab(page, entry, stored) },
    entry.status
      ? { name: "state", label: "State", show: async () => stateTab(page, entry) }
      : { name: "versions", label: "Versions", show: (signal) => versionsTab(page, signal, stored) },
  ];
  return h("div", { className: "fill" },
    h("header", { className: "row wrap entry-head" },
      h("h1", {}, name), h("span", { className: "chip" }, kind), h("span", { className: "muted grow" }, summaryOf(entry)), actions),
    ...tabbed(page, page.signal, choices.filter((choice) => choice !== false)));
}

/** @param {Entry} entry */
function summaryOf({ kind, cells, bytes: size, status }) {
  if (status) return `${status.state} · ${counted(Number(status.rows_in), "row")} in`;
  return `${counted(cells ?? 0, kind === "dataset" ? "region" : "cell")} · ${bytes(size ?? 0)}`;
}

/**
 * @param {Entry} entry
 * @param {string} cells
 */
function actionsOf({ name, kind }, cells) {
  if (kind === "stream") return [];
  const inQuery = h("a", { className: "button", href: addressOf("query", { q: cells }) }, "Query");
  const actions = [downloadButton(cells, name), inQuery];
  if (kind === "dataset") actions.push(h("a", { className: "button primary", href: addressOf("genome", { dataset: name }) }, "Browse"));
  if (kind === "view") actions.push(h("a", { className: "button primary", href: addressOf("live", { view: name }) }, "Watch"));
  return actions;
}

/**
 * @param {Page} page
 * @param {Entry} entry
 * @param {string} stored
 */
function schemaTab(page, { dimensions, attributes }, stored) {
  page.showAFL(`show(${stored})`);
  return grid({
    label: "Schema",
    columns: [{ name: "Column" }, { name: "Kind" }, { name: "Type" }, { name: "Range" }, { name: "Notes" }],
    rows: [
      ...dimensions.map((each) => [each.name, "dimension", each.coords?.type ?? "int64", rangeOf(each), notesOn(each, each.labels && `labelled by ${each.labels}`)]),
      ...attributes.map((each) => [each.name, "attribute", each.type, "", notesOn(each, each.not_null && "not null")]),
    ],
  });
}

/** @param {Dimension} dimension */
function rangeOf({ low, high, coords }) {
  if (!coords) return `${low <= -UNBOUNDED ? "*" : low} to ${high >= UNBOUNDED ? "*" : high}`;
  const { type, calendar, values = [] } = coords;
  const length = counted(values.length, "value");
  if (calendar || values.length === 0) return calendar ? `${length}, in the calendar ${calendar}` : length;
  /** @param {number} value */
  const shown = (value) => {
    if (type === "datetime") return new Date(value * 1000).toJSON()?.replace(/(T00:00:00)?\.000Z/, "").replace("T", " ");
    return type === "float" ? Number(value.toPrecision(7)) : value;
  };
  return `${shown(values[0])} to ${shown(values[values.length - 1])}, ${length}`;
}

/**
 * @param {{properties?: Record<string, string>}} column
 * @param {string | false | undefined} first
 */
function notesOn({ properties = {} }, first) {
  return [first, ...Object.entries(properties).map(([name, value]) => `${name}: ${value}`)].filter(Boolean).join("; ");
}

/**
 * @param {Page} page
 * @param {Entry} entry
 */
function stateTab(page, { kind, status = {} }) {
  page.showAFL(`list('${kind}s')`);
  const rows = Object.entries(status).filter(([name, value]) => value !== "" && !["No", "name", "definition"].includes(name));
  return [
    status.definition ? h("div", { className: "padded" }, codeBlock(status.definition)) : null,
    grid({ label: "State", columns: [{ name: "Property" }, { name: "Value" }], rows }),
  ];
}

/**
 * @param {Page} page
 * @param {AbortSignal} signal
 * @param {string} stored
 */
async function versionsTab(page, signal, stored) {
  page.showAFL(`versions(${stored})`);
  const versions = await records(`versions(${stored})`, signal);
  if (versions.length === 0) return emptyState("No versions yet", "Each write makes one.");
  /** @param {number} version */
  const link = (version) => h("a", { href: addressOf("query", { q: `scan(${stored}@${version})` }) }, "Query this version");
  return grid({
    label: "Versions",
    columns: [{ name: "Version", numeric: true }, { name: "Written (UTC)" }, { name: "", width: 170, render: link }],
    rows: versions.toReversed().map(({ version_id: version, timestamp }) => [version, timestamp, version]),
  });
}
