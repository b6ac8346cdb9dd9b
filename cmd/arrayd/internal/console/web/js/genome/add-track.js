// The dialog that makes a track of a stored array or of any query.

import { h } from "../lib/dom.js";
import { field, formDialog, select, toast } from "../lib/widgets.js";
import { MOST_TRACKS } from "./specs.js";

/** @import { Browser } from "./browser.js" */
/** @import { Spec } from "./specs.js" */

/**
 * @param {Browser} browser
 * @param {{label: string, spec: Spec}[]} offers the stored regions
 */
export function askForTrack(browser, offers) {
  if (browser.tracks.length >= MOST_TRACKS) return toast(`A view may have ${MOST_TRACKS} tracks. Remove one first.`);
  const example = browser.selection.dataset ? browser.sourceOf({}).query : "PEAKS_RD";
  const text = h("textarea", { rows: 4, required: true, spellcheck: false, placeholder: `Any AFL or SQL that gives regions, such as\nregion_merge(${example})` });
  const title = h("input", { type: "text", placeholder: "Optional" });
  /** @type {Spec | undefined} */
  let chosen;
  /** @type {[string, string][]} */
  const options = offers.map(({ label }, i) => [String(i), label]);
  const stored = select([["", "Choose, or write a query below"], ...options], "", (value) => {
    chosen = value === "" ? undefined : offers[Number(value)].spec;
    text.value = chosen ? browser.sourceOf(chosen).query : "";
  });
  text.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) text.form?.requestSubmit();
  };
  const fields = h("div", { className: "form genome-add" }, field("Stored", stored), field("Query", text), field("Title", title));
  formDialog("Add a track", "Add", [fields], async (signal) => {
    const query = text.value.trim();
    const spec = chosen && query === browser.sourceOf(chosen).query ? { ...chosen } : { query };
    if (title.value.trim()) spec.title = title.value.trim();
    await browser.sourceOf(spec).describe();
    if (!signal.aborted) browser.add(spec);
  });
}
