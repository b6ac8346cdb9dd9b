// The dialog that makes a track of a stored array or of any query.

import { isAbort } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { button, dialog, errorBox, field, select, spinner, toast } from "../lib/widgets.js";
import { MOST_TRACKS } from "./specs.js";

/** @typedef {{label: string, spec: import("./specs.js").Spec}} Offer */

/** @param {import("./browser.js").Browser} browser @param {Offer[]} offers the stored regions */
export function askForTrack(browser, offers) {
  if (browser.tracks.length >= MOST_TRACKS) return toast(`A view may have ${MOST_TRACKS} tracks. Remove one first.`);
  const selected = browser.sourceOf({}).query;
  const text = h("textarea", { className: "mono", rows: 4, spellcheck: false, placeholder: `region_cover(${selected}, 2, null)` });
  const title = h("input", { type: "text", placeholder: "Optional" });
  const status = h("div");
  /** @type {import("./specs.js").Spec} */
  let chosen = {};
  /** @type {[string, string][]} */
  const options = offers.map(({ label }, i) => [String(i), label]);
  const stored = select([["", "Choose…"], ...options], "", (value) => {
    chosen = value === "" ? {} : offers[Number(value)].spec;
    text.value = value === "" ? "" : browser.sourceOf(chosen).query;
  });

  async function add() {
    const query = text.value.trim();
    if (query === "") return status.replaceChildren(h("p", { role: "alert" }, "Choose stored regions, or write a query."));
    const spec = { ...(query === browser.sourceOf(chosen).query ? chosen : { query }), ...(title.value.trim() && { title: title.value.trim() }) };
    status.replaceChildren(spinner("Checking the query"));
    try {
      await browser.sourceOf(spec).describe();
      if (!box.open) return;
      box.close();
      browser.add(spec);
    } catch (error) {
      if (!isAbort(error)) status.replaceChildren(errorBox(error));
    }
  }

  text.onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) ? void add() : undefined;
  const box = dialog(
    "Add a track",
    h(
      "div",
      { className: "stack genome-add" },
      field("Stored regions", stored),
      field("Or any query that gives regions, in AFL or SQL", text),
      field("Title", title),
      status,
      h("div", { className: "row" }, h("span", { className: "grow" }), button("Cancel", () => box.close()), button("Add", add, { primary: true })),
    ),
  );
}
