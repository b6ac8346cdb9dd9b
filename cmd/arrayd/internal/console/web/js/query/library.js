// The sidebar of saved queries and history.

import { addressOf } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { fetchSaved, removeSaved, save } from "../lib/saved.js";
import { mayWrite } from "../lib/session.js";
import { CLOSE_ICON, field, formDialog, iconButton, menuLink, toast } from "../lib/widgets.js";
import { clearHistory, pastStatements } from "./history.js";

/** @import { Page } from "../lib/screen.js" */

/** A saved query keeps these parts of the address, so it opens with its chart. */
const KEPT_PARAMS = ["tab", "chart", "x", "y", "value", "down", "across", "colour", "at"];

/** @param {Page} page */
export function library(page) {
  const savedList = h("nav", { className: "menu", ariaLabel: "Saved queries" });
  const historyList = h("nav", { className: "menu grow", ariaLabel: "History" });
  savedList.style.maxHeight = "50%";
  /** @type {{name: string, body: any}[]} */
  let saved = [];

  async function showSaved() {
    saved = (await fetchSaved("query", page.signal)).filter(({ body }) => typeof body?.query === "string");
    fill(savedList, h("h3", {}, "Saved"), ...saved.map(savedItem),
      saved.length === 0 && h("p", { className: "muted" }, "Queries that are saved here are kept in the database, for everybody."));
  }

  /** @param {{name: string, body: any}} query */
  function savedItem({ name, body }) {
    const kept = Object.fromEntries(KEPT_PARAMS.map((param) => [param, body[param]]));
    const link = menuLink(addressOf("query", { ...kept, q: body.query, saved: name }), name === page.params.get("saved"), name);
    const remove = () => formDialog("Remove the saved query", "Remove", [h("p", {}, `"${name}" will be gone for everybody.`)],
      () => removeSaved("query", name).then(showSaved));
    return h("div", { className: "menu-item" }, link, mayWrite() && iconButton(CLOSE_ICON, `Remove ${name}`, remove));
  }

  function showHistory() {
    const links = pastStatements().map((text) => Object.assign(menuLink(addressOf("query", { q: text, run: "no" }), false, text), { className: "mono" }));
    const forget = iconButton(CLOSE_ICON, "Clear the history", () => {
      clearHistory();
      showHistory();
    });
    fill(historyList, h("div", { className: "menu-item" }, h("h3", {}, "History"), links.length > 0 && forget), ...links,
      links.length === 0 && h("p", { className: "muted" }, "What you run is listed here."));
  }

  /** @param {string} text */
  function askToSave(text) {
    const warning = h("p", { className: "muted" });
    const warn = () => fill(warning, saved.some((query) => query.name === name.value.trim()) && "This replaces the saved query of that name.");
    const name = h("input", { required: true, maxLength: 200, value: page.params.get("saved") ?? "", oninput: warn });
    warn();
    formDialog("Save the query", "Save", [h("div", { className: "form" }, field("Name", name)), warning], async () => {
      const kept = KEPT_PARAMS.filter((param) => page.params.has(param)).map((param) => [param, page.params.get(param)]);
      await save("query", name.value.trim(), { query: text, ...Object.fromEntries(kept) });
      page.remember({ saved: name.value.trim() });
      await showSaved();
      toast("Saved.");
    });
  }

  showHistory();
  showSaved().catch((error) => fill(savedList, h("h3", {}, "Saved"), h("p", { className: "muted" }, error.message)));
  return { element: h("aside", { className: "sidebar" }, savedList, historyList), showHistory, askToSave };
}
