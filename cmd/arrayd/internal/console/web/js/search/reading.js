// How to read a file that does not explain itself.

import { h } from "../lib/dom.js";
import { FieldLabels } from "../lib/flags.js";
import { field, formDialog, select } from "../lib/widgets.js";

/** @import { Page } from "../lib/screen.js" */

const OPTIONS = ["format", "columns", "positions", "skip-bad"];

export const READING_LABELS = new FieldLabels({
  format: "Format", columns: "Columns", "skip-bad": "Skip bad rows", "zero-based": "Positions: zero-based", "one-based": "Positions: one-based",
});

/**
 * Returns the options that the address has.
 * @param {Page} page
 */
export const readingOptions = (page) => [...page.params].filter(([name]) => OPTIONS.includes(name));

/**
 * @param {Page} page
 * @param {() => unknown} onchange
 */
export function askHowToRead(page, onchange) {
  /** @param {string} name */
  const current = (name) => page.params.get(name) ?? "";
  const format = h("input", { type: "text", value: current("format"), placeholder: "As its name says, or bed, narrowPeak, gtf…" });
  const columns = h("input", { type: "text", value: current("columns"), placeholder: "Such as -,chr,start,end" });
  const positions = select([["", "As its format says"], ["zero-based", "Zero-based, as in BED"], ["one-based", "One-based, as in GFF and R"]], current("positions"));
  const skipBad = h("input", { type: "number", min: "0", value: current("skip-bad"), placeholder: "0" });
  const fields = h("div", { className: "form" },
    field("Format", format), field("Columns", columns), field("Positions", positions), field("Skip bad rows, up to", skipBad));
  formDialog("How to read the file", "Apply", [fields], async () => {
    page.remember({ format: format.value.trim(), columns: columns.value.trim(), positions: positions.value, "skip-bad": skipBad.value });
    onchange();
  });
}
