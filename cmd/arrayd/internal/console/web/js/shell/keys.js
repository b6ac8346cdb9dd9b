// Single keys as shortcuts.

import { h } from "../lib/dom.js";
import { dialog } from "../lib/widgets.js";

/** @import { Screen } from "../lib/screen.js" */

/**
 * Handles a key, unless it is meant for a field, a dialog or the browser.
 * @param {string} key
 * @param {(event: KeyboardEvent) => void} action
 * @param {AbortSignal} [signal]
 */
export function onKey(key, action, signal) {
  addEventListener("keydown", (event) => {
    const isTaken = event.target instanceof Element && event.target.closest("input:not([type=checkbox]), textarea, select, dialog");
    if (event.key !== key || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || isTaken) return;
    event.preventDefault();
    action(event);
  }, { signal });
}

/**
 * @param {Screen[]} screens
 * @param {Screen | undefined} current
 */
export function showKeys(screens, current) {
  /** @type {[string, string][]} */
  const everywhere = [
    [`1 to ${screens.length}`, screens.map(({ title }) => title).join(", ")],
    ["a", "Show or hide the AFL behind the screen"],
    ["t", "Switch between light and dark"],
    ["?", "Show these keys"],
  ];
  dialog("Keys", ...(current?.keys ? keyList(current.title, current.keys) : []), ...keyList("Everywhere", everywhere));
}

/**
 * @param {string} title
 * @param {[string, string][]} keys
 */
function keyList(title, keys) {
  const entries = keys.flatMap(([key, meaning]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, meaning)]);
  return [h("h3", {}, title), h("dl", { className: "key-list" }, ...entries)];
}
