// A dataset's samples as a table to filter, sort and select from.
// The filter is the address's "find" and "only", and the order its "sort" and "descending".

import { formatPairs, pairsIn } from "../lib/address.js";
import { query } from "../lib/api.js";
import { fetchSamples, regionsOf } from "../lib/catalogue.js";
import { fill, h } from "../lib/dom.js";
import { count, counted, naturally } from "../lib/format.js";
import { grid } from "../lib/grid.js";
import { paramsOf, selectionIn, selectionQuery } from "../lib/selection.js";
import { button, emptyState, field, select } from "../lib/widgets.js";
import { sampleFilter } from "./sample-filter.js";

/** @import { Sample } from "../lib/catalogue.js" */
/** @import { Column } from "../lib/grid.js" */
/** @import { Page } from "../lib/screen.js" */

const MOST_MENUS = 4;
const MOST_VALUES_IN_A_MENU = 200;

/**
 * @param {Page} page
 * @param {AbortSignal} signal
 * @param {string} dataset
 * @param {() => void} onSelect
 */
export async function samplesTab(page, signal, dataset, onSelect) {
  const regions = regionsOf(dataset);
  const counting = `aggregate(${regions}, count(*), sid)`;
  const [{ names, samples }, counts] = await Promise.all([fetchSamples(dataset, signal), query(counting, { limit: 100_000, signal })]);
  if (samples.length === 0) return emptyState("No samples", "Load files into this dataset, and they will be listed here.");
  const selection = selectionIn(page.params);
  const selected = new Set(selection.dataset === dataset ? selection.sids : []);
  const only = pairsIn(page.params, "only");
  let shown = samples;

  const find = h("input", {
    type: "search", className: "sample-filter", ariaLabel: "Filter the samples", placeholder: "Filter: a word, name=value or name>5",
    value: page.params.get("find") ?? "", oninput: applyFilter,
  });
  const all = h("input", { type: "checkbox", ariaLabel: "Select all that are shown", onchange: () => tick(shown.map(({ sid }) => sid), all.checked) });
  const tally = h("span", { className: "muted", role: "status" });
  const clear = button("Clear", () => tick([...selected], false));
  const nothing = emptyState("No sample matches", `The metadata are named ${names.join(", ")}.`);
  const { columns, rowOf } = layoutOf(names, samples, new Map(counts.rows.map(([sid, n]) => [Number(sid), Number(n)])), counts.more);
  columns.unshift({ name: "", heading: all, width: 40, render: checkbox });
  const sortedColumn = columns.findIndex(({ name }) => name === page.params.get("sort"));
  const table = grid({
    label: `Samples of ${dataset}`,
    columns,
    rows: [],
    order: sortedColumn > 0 ? { column: sortedColumn, descending: page.params.has("descending") } : null,
    onSort: ({ column, descending }) => page.remember({ sort: columns[column].name, descending: descending ? "yes" : null }),
  });

  /**
   * @param {number} sid
   * @param {string[]} row
   */
  function checkbox(sid, [, name]) {
    const box = h("input", { type: "checkbox", value: String(sid), ariaLabel: `Select ${name}`, checked: selected.has(sid), onchange: () => tick([sid], box.checked) });
    return box;
  }

  /**
   * @param {number[]} sids
   * @param {boolean} isTicked
   */
  function tick(sids, isTicked) {
    for (const sid of sids) selected[isTicked ? "add" : "delete"](sid);
    for (const box of table.querySelectorAll("input")) box.checked = selected.has(Number(box.value));
    page.remember(paramsOf({ dataset, sids: [...selected] }));
    showTally();
    onSelect();
  }

  function applyFilter() {
    page.remember({ find: find.value, only: formatPairs(only) });
    shown = samples.filter(sampleFilter(find.value, names)).filter(({ metadata }) => [...only].every(([name, value]) => metadata[name]?.includes(value)));
    table.setRows(shown.map((sample) => [sample.sid, ...rowOf(sample)]));
    table.hidden = shown.length === 0;
    nothing.hidden = !table.hidden;
    showTally();
  }

  function showTally() {
    const ticked = shown.filter(({ sid }) => selected.has(sid)).length;
    all.checked = ticked > 0 && ticked === shown.length;
    all.indeterminate = ticked > 0 && !all.checked;
    clear.hidden = selected.size === 0;
    fill(tally, shown.length < samples.length && `${count(shown.length)} of `, counted(samples.length, "sample"), !clear.hidden && ` · ${count(selected.size)} selected`);
    const sids = [...selected].sort((a, b) => a - b);
    page.showAFL([`metadata(${regions})`, counting, sids.length > 0 ? selectionQuery({ dataset, sids }) : ""]);
  }

  applyFilter();
  page.onKey("/", () => find.focus());
  return [
    h("div", { className: "toolbar" }, find, ...menus(names, samples, only, applyFilter)),
    table, nothing,
    h("div", { className: "toolbar pager" }, tally, clear, h("span", { className: "grow" }),
      h("span", { className: "muted" }, "The samples that you select go with you to the other screens.")),
  ];
}

/**
 * @param {string[]} names
 * @param {Sample[]} samples
 * @param {Map<number, number>} regionCounts
 * @param {boolean} areCountsCut Set if some samples were left out of the counts.
 */
function layoutOf(names, samples, regionCounts, areCountsCut) {
  // A sample's name has a column already, and its file's is the least telling.
  const shownNames = [...names.filter((name) => name !== "sample" && name !== "file"), ...names.filter((name) => name === "file")];
  /** @param {string} name */
  const isNumber = (name) => samples.every(({ metadata }) => (metadata[name] ?? []).every((value) => Number.isFinite(Number(value))));
  /** @type {Column[]} */
  const columns = [
    { name: "sample" },
    { name: "sid", numeric: true },
    { name: "regions", numeric: true, width: 110, render: (n) => (n === undefined ? "" : count(n)) },
    ...shownNames.map((name) => ({ name, numeric: isNumber(name) })),
  ];
  /** @param {Sample} sample */
  const rowOf = ({ sid, name, metadata }) => [
    name, sid, regionCounts.get(sid) ?? (areCountsCut ? undefined : 0), ...shownNames.map((each) => metadata[each]?.join(", ")),
  ];
  return { columns, rowOf };
}

/**
 * Returns a menu for each of the metadata that best divide the samples into groups. The menus write to only.
 * @param {string[]} names
 * @param {Sample[]} samples
 * @param {Map<string, string>} only
 * @param {() => void} onchange
 */
function menus(names, samples, only, onchange) {
  const facets = names.map((name) => ({ name, groups: Map.groupBy(samples.flatMap(({ metadata }) => metadata[name] ?? []), String) }));
  const telling = facets.filter(({ groups }) => groups.size > 1 && groups.size <= Math.min(samples.length / 2, MOST_VALUES_IN_A_MENU))
    .sort((a, b) => a.groups.size - b.groups.size).slice(0, MOST_MENUS);
  for (const name of only.keys()) {
    if (!names.includes(name)) only.delete(name); // it would have no menu to undo it with
  }
  return facets.filter((facet) => telling.includes(facet) || only.has(facet.name)).map(({ name, groups }) => {
    /** @type {[string, string][]} */
    const options = [...groups].map(([value, members]) => [value, `${value} (${count(members.length)})`]);
    options.sort(([a], [b]) => naturally(a, b));
    return field(name, select([["", "any"], ...options], only.get(name) ?? "", (value) => {
      if (value) only.set(name, value);
      else only.delete(name);
      onchange();
    }));
  });
}
