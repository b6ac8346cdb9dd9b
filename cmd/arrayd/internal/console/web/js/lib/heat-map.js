// A grid as a heat map of two of its dimensions, with a slider for each of the others.

import { formatPairs, pairsIn } from "./address.js";
import { quoteName, quoteString } from "./afl.js";
import { query, records } from "./api.js";
import { isNumeric, isRegions } from "./catalogue.js";
import { chart } from "./chart.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { emptyState, field, select, showWhile } from "./widgets.js";

/** @import { Description } from "./api.js" */
/** @import { Attribute, Dimension } from "./catalogue.js" */
/** @import { Page } from "./screen.js" */

/**
 * A place of a slider: a coordinate that has cells, and the condition that chooses them.
 * @typedef {{label: string, condition: string}} Stop
 */

/** A longer side is averaged in blocks by the engine, since no screen has the pixels for it. */
const LONGEST_SIDE = 1000;

/** @param {{dimensions: Dimension[], attributes: Attribute[]}} shape */
export function isGrid(shape) {
  const { dimensions, attributes } = shape;
  const isList = dimensions.some(({ name }) => name === "value_no" || name === "nid_1");
  return dimensions.length >= 2 && !isList && !isRegions(shape) && attributes.some(({ type }) => isNumeric(type));
}

/**
 * The choices are the address's "down", "across", "colour" and "at".
 * @param {Page} page
 * @param {AbortSignal} signal
 * @param {Description} grid
 */
export function heatMap(page, signal, grid) {
  const element = h("div", { className: "fill" });
  const { dimensions } = grid;
  const values = grid.attributes.filter(({ type }) => isNumeric(type)).map(({ name }) => name);

  async function build() {
    /** @param {string} param */
    const chosen = (param) => dimensions.filter(({ name }) => name === page.params.get(param));
    const [across] = [...chosen("across"), ...dimensions.toReversed().filter((each) => each !== chosen("down")[0])];
    const [down] = [...chosen("down"), ...dimensions.toReversed()].filter((each) => each !== across);
    const value = values.find((name) => name === page.params.get("colour")) ?? values[0];
    const others = dimensions.filter((each) => each !== down && each !== across);
    const [blocks, ...allStops] = await Promise.all([blockSizes(grid, [down, across], signal), ...others.map((each) => stopsOf(grid, each, signal))]);
    if (allStops.some((stops) => stops.length === 0)) return emptyState("Nothing to draw", "The grid has no cells.");

    const at = pairsIn(page.params, "at");
    const places = allStops.map((stops, i) => Math.max(stops.findIndex(({ label }) => label === at.get(others[i].name)), 0));
    const request = () => {
      const conditions = allStops.map((stops, i) => stops[places[i]].condition);
      const plane = planeOf(grid, conditions, value, blocks);
      page.showAFL(plane.query);
      return { query: plane.query, kind: "heatmap", x: plane.axisOf(across), y: plane.axisOf(down), value, upward: Boolean(down.coords) };
    };
    const picture = chart(request(), signal);
    const sliders = others.map(({ name }, i) => slider(name, allStops[i], places[i], (place, isFinal) => {
      places[i] = place;
      if (isFinal) page.remember({ at: formatPairs(at.set(name, allStops[i][place].label)) });
      else picture.change(request(), { interrupt: false });
    }));
    const names = dimensions.map(({ name }) => name);
    const sizes = [down, across].map((each) => count(blocks.get(each) ?? 1));
    return [
      h("div", { className: "toolbar" },
        field("Vertical", select(names, down.name, (name) => choose({ down: name, across: name === across.name ? down.name : across.name }))),
        field("Horizontal", select(names, across.name, (name) => choose({ across: name, down: name === down.name ? across.name : down.name }))),
        field("Colour", select(values, value, (colour) => choose({ colour }))),
        ...sliders,
        h("span", { className: "grow muted" }, blocks.size > 0 && `Means of ${sizes.join(" × ")} cells`),
        picture.saveButton()),
      picture.element,
    ];
  }

  /** @param {Record<string, string>} params */
  async function choose(params) {
    const focused = document.activeElement?.ariaLabel;
    page.remember(params);
    await showWhile(element, "Reading the grid", build);
    [...element.querySelectorAll("select")].find(({ ariaLabel }) => ariaLabel === focused)?.focus();
  }

  showWhile(element, "Reading the grid", build);
  return element;
}

/**
 * @param {string} name
 * @param {Stop[]} stops
 * @param {number} place
 * @param {(place: number, isFinal: boolean) => void} onmove
 */
function slider(name, stops, place, onmove) {
  const shown = h("output", {}, stops[place].label);
  const input = h("input", {
    type: "range",
    max: String(stops.length - 1),
    value: String(place),
    ariaLabel: name,
    oninput() {
      shown.value = input.ariaValueText = stops[input.valueAsNumber].label;
      onmove(input.valueAsNumber, false);
    },
    onchange: () => onmove(input.valueAsNumber, true),
  });
  return h("div", { className: "field slider" }, h("span", {}, name), input, shown);
}

/**
 * Returns an expression for a dimension's integer position. If it has coords, its name stands for their values.
 * @param {Dimension} dimension
 */
function positionOf({ name, coords }) {
  return coords ? `position(${quoteName(name)})` : quoteName(name);
}

/**
 * @param {Description} grid
 * @param {Dimension} dimension
 * @param {AbortSignal} signal
 * @returns {Promise<Stop[]>}
 */
async function stopsOf({ operand }, dimension, signal) {
  const [name, position] = [quoteName(dimension.name), positionOf(dimension)];
  const listing = dimension.coords
    ? `aggregate(apply(${operand}, heat_position, ${position}), min(heat_position), ${name})`
    : `aggregate(${operand}, count(*), ${name})`;
  const { rows, more } = await query(listing, { limit: 100_000, signal });
  if (more) throw new Error(`${dimension.name} has too many coordinates for a slider. Narrow it with between or regrid.`);
  return rows.map(([coordinate, first]) => {
    const constant = dimension.coords ? first : dimension.labels ? quoteString(String(coordinate)) : coordinate;
    return { label: String(coordinate), condition: `${position} = ${constant}` };
  });
}

/**
 * Returns the length of the blocks along each axis that is too long to draw cell by cell.
 * @param {Description} grid
 * @param {Dimension[]} axes
 * @param {AbortSignal} signal
 */
async function blockSizes({ operand }, axes, signal) {
  /** @type {Map<Dimension, number>} */
  const sizes = new Map();
  for (const axis of axes.filter(({ low, high, labels }) => !labels && high - low >= LONGEST_SIDE)) {
    const positions = `apply(${operand}, heat_position, ${positionOf(axis)})`;
    const [{ low, high }] = await records(`aggregate(${positions}, min(heat_position) as low, max(heat_position) as high)`, signal);
    if (high - low >= LONGEST_SIDE) sizes.set(axis, Math.ceil((high - low + 1) / (LONGEST_SIDE / 2)));
  }
  return sizes;
}

/**
 * Returns the query for one picture, and which of its columns stands for a dimension.
 * @param {Description} grid
 * @param {string[]} conditions
 * @param {string} value
 * @param {Map<Dimension, number>} blocks
 */
function planeOf({ operand, dimensions }, conditions, value, blocks) {
  let text = conditions.length > 0 ? `filter(${operand}, ${conditions.join(" and ")})` : operand;
  if (blocks.size > 0) {
    text = `regrid(${text}, ${dimensions.map((each) => blocks.get(each) ?? 1).join(", ")}, avg(${quoteName(value)}) as ${quoteName(value)})`;
  }
  /** @param {Dimension} axis */
  const axisOf = (axis) => (blocks.has(axis) && !axis.coords ? `${axis.name}_from` : axis.name);
  // regrid numbers its blocks, and an axis should show the grid's own coordinates.
  for (const [axis, size] of blocks) {
    if (!axis.coords) text = `apply(${text}, ${quoteName(axisOf(axis))}, ${axis.low} + (${quoteName(axis.name)} - ${axis.low}) * ${size})`;
  }
  return { query: text, axisOf };
}
