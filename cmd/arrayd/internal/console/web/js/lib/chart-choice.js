// The controls that say which columns a chart shows.

import { isNumeric } from "./catalogue.js";
import { field, select } from "./widgets.js";

/** @typedef {{x?: string, y?: string, value?: string}} Axes */

/**
 * Returns a field for each column that a kind of chart takes. They write to axes.
 * @param {string} kind
 * @param {{name: string, type: string}[]} columns
 * @param {Axes} axes
 * @param {() => void} [onchange]
 */
export function axisFields(kind, columns, axes, onchange) {
  const numeric = columns.filter(({ type }) => isNumeric(type));
  /** @type {Record<string, [keyof Axes, string, typeof columns][]>} */
  const rolesByKind = {
    line: [["x", "X", columns], ["y", "Y", numeric]],
    scatter: [["x", "X", columns], ["y", "Y", numeric]],
    bar: [["x", "Labels", columns], ["y", "Length", numeric]],
    heatmap: [["y", "Vertical", columns], ["x", "Horizontal", columns], ["value", "Colour", numeric]],
  };
  const roles = Object.hasOwn(rolesByKind, kind) ? rolesByKind[kind] : [];
  // A choice made for another kind of chart, or for another query, may not apply.
  for (const axis of /** @type {const} */ (["x", "y", "value"])) {
    if (!roles.some(([role, , allowed]) => role === axis && allowed.some(({ name }) => name === axes[axis]))) axes[axis] = undefined;
  }
  return roles.map(([role, label, allowed]) => field(label, select([["", "Automatic"], ...allowed.map(({ name }) => name)], axes[role] ?? "", (name) => {
    axes[role] = name || undefined;
    onchange?.();
  })));
}
