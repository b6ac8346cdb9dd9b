// What the Query screen offers before anything has been run.

import { addressOf } from "../lib/address.js";
import { highlight } from "../lib/afl.js";
import { isRegions, regionsOf } from "../lib/catalogue.js";
import { h } from "../lib/dom.js";
import { selectionIn, selectionQuery } from "../lib/selection.js";
import { emptyState } from "../lib/widgets.js";

/** @import { Entry } from "../lib/catalogue.js" */
/** @import { Page } from "../lib/screen.js" */

/**
 * Returns queries on the user's own data, and on the selection if there is one.
 * @param {Page} page
 * @param {Entry[]} entries
 */
export function examples(page, entries) {
  const selection = selectionIn(page.params);
  const datasets = entries.filter((entry) => entry.kind === "dataset" && isRegions(entry))
    .sort((a, b) => (b.cells ?? 0) - (a.cells ?? 0)).map(({ name }) => name);
  const dataset = datasets.includes(selection.dataset) ? selection.dataset : datasets[0];
  const regions = selectionQuery(dataset === selection.dataset ? selection : { dataset, sids: null });
  const offers = dataset
    ? [
      { title: "How many regions has each sample?", q: `aggregate(${regions}, count(*) as regions, sid)`, tab: "chart" },
      { title: "Where do the most regions overlap?", q: `limit(sort(unpack(region_histogram(${regions}), n), accumulation desc), 100)` },
      { title: "How long are the regions, in SQL?", q: `SELECT chr, avg("right" - "left") AS length FROM ${regionsOf(dataset)} GROUP BY chr` },
    ]
    : [
      { title: "Make a curve", q: "build(<wave:double>[i=0:200], sin(i / 10.0))", tab: "chart" },
      { title: "Make a grid", q: "build(<v:double>[t=0:19; y=0:49; x=0:99], sin(x / 9.0 + t / 3.0) * cos(y / 7.0))", tab: "heat" },
      { title: "List the operators", q: "help()" },
    ];
  const links = offers.map(({ title, ...params }) => h("a", { className: "card", href: addressOf("query", params) }, title, h("code", {}, ...highlight(params.q.slice(0, 300)))));
  return emptyState("Type a query, or start from one of these", h("div", { className: "stack examples" }, ...links));
}
