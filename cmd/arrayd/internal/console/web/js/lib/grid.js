// A table of any length. Only the rows in view are elements, and two spacers stand for the rest.

import { isNumeric } from "./catalogue.js";
import { h } from "./dom.js";
import { naturally } from "./format.js";

/** @import { Result, Value } from "./api.js" */

/** @typedef {Value | Node | undefined} Cell */

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {boolean} [numeric]
 * @property {string} [title] What its heading says when it is pointed at.
 * @property {Node} [heading] A control in the place of its name.
 * @property {number} [width] In pixels. By default it fits the first rows.
 * @property {(value: any, row: any[]) => Node | string} [render] Shows a value. Sorting still goes by the value.
 */

/** @typedef {{column: number, descending: boolean}} Order */

/** It must agree with the style sheet. */
const ROW_HEIGHT = 30;
const SPARE_ROWS = 12;

/**
 * @param {object} options
 * @param {string} options.label
 * @param {Column[]} options.columns
 * @param {Cell[][]} options.rows
 * @param {boolean} [options.sortable]
 * @param {Order | null} [options.order] The order at first.
 * @param {(order: Order) => void} [options.onSort]
 * @returns {HTMLElement & {setRows: (rows: Cell[][]) => void}}
 */
export function grid({ label, columns, rows, sortable = true, order = null, onSort }) {
  const [above, below] = [spacer(), spacer()];
  const headings = columns.map(heading);
  const table = h("table", { ariaLabel: label },
    h("thead", {}, h("tr", {}, ...headings, h("th", { className: "filler", ariaHidden: "true" }))),
    h("tbody", {}, above, below));
  const element = h("div", { className: "grid", tabIndex: 0, onscroll: draw }, table);
  /** @type {Map<number, HTMLElement>} */
  const drawn = new Map();
  let sorted = rows;

  /**
   * @param {Column} column
   * @param {number} i
   */
  function heading(column, i) {
    const onclick = () => {
      order = { column: i, descending: order?.column === i && !order.descending };
      setRows(rows);
      onSort?.(order);
    };
    const content = column.heading ?? (sortable && column.name ? h("button", { type: "button", onclick }, column.name) : column.name);
    return h("th", { className: column.numeric ? "numeric" : "", title: column.title, scope: "col" }, content);
  }

  /** @param {Cell[][]} newRows */
  function setRows(newRows) {
    rows = newRows;
    sorted = order ? sortedBy(rows, order) : rows;
    columns.forEach((column, i) => {
      const direction = order?.descending ? "descending" : "ascending";
      headings[i].ariaSort = order?.column === i ? direction : null;
      // A column never narrows, or a table that is kept current would jitter.
      headings[i].style.width = `${Math.max(parseFloat(headings[i].style.width) || 0, column.width ?? widthOf(column, i, rows))}px`;
    });
    table.ariaRowCount = String(rows.length + 1);
    for (const row of drawn.values()) row.remove();
    drawn.clear();
    draw();
  }

  // Rows that stay in view are left alone, so that they keep the focus.
  function draw() {
    const inView = Math.ceil(innerHeight / ROW_HEIGHT);
    const first = Math.max(Math.min(Math.floor(element.scrollTop / ROW_HEIGHT), sorted.length - inView) - SPARE_ROWS, 0);
    const end = Math.min(first + inView + 2 * SPARE_ROWS, sorted.length);
    for (const [i, row] of drawn) {
      if ((i < first || i >= end) && drawn.delete(i)) row.remove();
    }
    for (let i = first; i < end; i++) {
      if (drawn.has(i)) continue;
      const row = h("tr", { ariaRowIndex: String(i + 2) },
        ...columns.map((column, c) => cell(column, sorted[i][c], sorted[i])), h("td", { className: "filler", ariaHidden: "true" }));
      (drawn.get(i - 1) ?? above).after(row);
      drawn.set(i, row);
    }
    above.cells[0].style.height = `${first * ROW_HEIGHT}px`;
    below.cells[0].style.height = `${(sorted.length - end) * ROW_HEIGHT}px`;
  }

  setRows(rows);
  new ResizeObserver(draw).observe(element);
  return Object.assign(element, { setRows });
}

/**
 * Returns the columns of a query's result, for a grid.
 * @param {Result} result
 * @returns {Column[]}
 */
export function columnsOf(result) {
  return result.columns.map(({ name, type }) => ({ name, title: type, numeric: isNumeric(type) }));
}

function spacer() {
  return h("tr", { ariaHidden: "true" }, h("td", { className: "spacer" }));
}

/**
 * @param {Column} column
 * @param {Cell} value
 * @param {Cell[]} row
 */
function cell(column, value, row) {
  const className = column.numeric ? "numeric" : "";
  if (column.render) return h("td", { className }, column.render(value, row));
  if (value instanceof Node) return h("td", { className }, value);
  if (value === null) return h("td", { className: `${className} null` }, "null");
  const text = textOf(value);
  return h("td", { className, title: text.length > 30 ? text : undefined }, text.slice(0, 500).replace(/[\r\n]+/g, " ↵ "));
}

/** @param {Cell} value */
function textOf(value) {
  return value instanceof Node ? (value.textContent ?? "") : String(value ?? "");
}

/**
 * @param {Column} column
 * @param {number} i
 * @param {Cell[][]} rows
 */
function widthOf(column, i, rows) {
  const [LETTER, EXTRA_FOR_A_WIDE_ONE, PADDING, WIDEST] = [7.6, 2.4, 26, 520];
  const texts = [`${column.name} ↑`, "null", ...[...rows.slice(0, 500), ...rows.slice(-20)].map((row) => textOf(row[i]).slice(0, 100))];
  const widths = texts.map((text) => text.length * LETTER + text.replace(/[^A-Zmw0-9]/g, "").length * EXTRA_FOR_A_WIDE_ONE);
  return Math.min(Math.max(...widths) + PADDING, WIDEST);
}

/**
 * Sorts numbers by value and text as people do, chr2 before chr10. What is missing comes last either way.
 * @param {Cell[][]} rows
 * @param {Order} order
 */
function sortedBy(rows, { column, descending }) {
  /** @param {Cell} value */
  const isMissing = (value) => value === null || value === undefined || value === "";
  return rows.toSorted(({ [column]: a }, { [column]: b }) => {
    if (isMissing(a) || isMissing(b)) return Number(isMissing(a)) - Number(isMissing(b));
    return (descending ? -1 : 1) * compare(textOf(a), textOf(b));
  });
}

/**
 * @param {string} a
 * @param {string} b
 */
function compare(a, b) {
  const [x, y] = [Number(a), Number(b)];
  if (Number.isNaN(x) || Number.isNaN(y)) return naturally(a, b);
  // Integers beyond 2^53, such as times in nanoseconds, may differ only in digits that a number drops.
  return x === y ? Math.sign(x) * naturally(a, b) : x - y;
}
