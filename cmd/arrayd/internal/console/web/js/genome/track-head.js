// The line above a track: its name, its scale, the key to its colours, and the choices of how to draw it.

import { h } from "../lib/dom.js";
import { count, counted, number } from "../lib/format.js";
import { CLOSE_ICON, field, iconButton, select } from "../lib/widgets.js";
import { GENE_ROW_CHOICES } from "./genes.js";
import { seriesVariable } from "./paint.js";
import { MOST_LANES } from "./rows.js";

/** @import { Row } from "./rows.js" */
/** @import { Track } from "./track.js" */

/** @typedef {[value: string, label: string]} Option */

export class TrackHead {
  #track;
  #title = h("h2");
  #scale = h("span", { className: "genome-scale muted" });
  #key = h("span", { className: "genome-key grow" });
  #choices = h("div", { className: "genome-choices", hidden: true });
  #toggle = iconButton("M4 7h9m4 0h3M4 17h3m4 0h9M15 4.5v5M9 14.5v5", "Track settings", () => this.#toggleChoices());
  element;

  /** @param {Track} track */
  constructor(track) {
    this.#track = track;
    this.#toggle.ariaExpanded = "false";
    const remove = iconButton(CLOSE_ICON, "Remove track", () => track.browser.remove(track));
    const up = iconButton("M12 19V5M6 11l6-6 6 6", "Move up", () => track.browser.shift(track, -1));
    const down = iconButton("M12 5v14M6 13l6 6 6-6", "Move down", () => track.browser.shift(track, 1));
    for (const mover of [up, down]) mover.classList.add("genome-mover");
    this.element = h("header", {}, h("div", { className: "genome-head" }, this.#title, this.#scale, this.#key, up, down, this.#toggle, remove), this.#choices);
  }

  update() {
    const track = this.#track;
    const mostInKey = 12;
    const groups = track.shown?.layout.groups ?? [];
    const hasKey = groups.length > 0 && groups.length <= mostInKey;
    this.#title.textContent = track.title;
    this.#title.title = track.source.query;
    this.#scale.replaceChildren(...scaleOf(track));
    this.#key.replaceChildren(...(hasKey ? [h("span", { className: "muted" }, track.style().colour), ...groups.map(keyEntry)] : []));
  }

  #toggleChoices() {
    this.#choices.hidden = !this.#choices.hidden;
    this.#toggle.ariaExpanded = String(!this.#choices.hidden);
    if (!this.#choices.hidden) this.#fillChoices();
  }

  #fillChoices() {
    const track = this.#track;
    const { numbers = [], names = [], samples = [] } = track.description ?? {};
    const style = track.style();
    /**
     * @param {string} label
     * @param {Exclude<keyof typeof style, "display">} name
     * @param {(string | Option)[]} options
     * @param {string[]} displays those that it applies to
     */
    const choice = (label, name, options, displays) => {
      const menu = select(options, style[name], (value) => track.restyle({ [name]: value }));
      return { element: field(label, menu), displays };
    };
    const choices = [
      choice("Show", "attribute", [["", "number of regions"], ...numbers], ["lanes", "heat"]),
      choice("Scale", "scale", [["", "shared"], ["own", "each lane's own"]], ["lanes"]),
      choice("Colour by", "colour", [["", "nothing"], ...track.colourings.names], ["lanes", "heat"]),
      choice("Name by", "label", [["", "sample"], ...names.filter((name) => name !== "sample")], ["lanes", "heat"]),
      choice("Rows", "rows", GENE_ROW_CHOICES.toSorted((a, b) => Number(a) - Number(b)), ["genes"]),
    ];
    const showRelevant = () => choices.forEach(({ element, displays }) => (element.hidden = !displays.includes(track.style().display)));
    /** @type {Option[]} */
    const displays = [["", "automatic"], ["lanes", "lanes"], ["heat", "heat strip"], ["depth", "depth"], ["genes", "genes"]];
    const display = select(displays.filter(([value]) => value !== "lanes" || samples.length <= MOST_LANES), track.spec.display ?? "", (value) => {
      track.restyle({ display: value });
      showRelevant();
    });
    showRelevant();
    this.#choices.replaceChildren(field("Draw as", display), ...choices.map(({ element }) => element));
  }
}

/** @param {Track} track */
function scaleOf(track) {
  if (!track.shown) return [];
  const { measure, low, high, shades, request } = track.shown.picture;
  if (track.crowdedGenes() > 0) return [`${count(track.crowdedGenes())} more in the last row, unnamed`];
  if (high <= low) return [];
  if (request.display === "genes") return [`Too many to tell apart: up to ${counted(high, "region")} in a pixel`];
  if (track.hasOwnScales()) return [`${measure}, up to the number in each lane`];
  if (!shades) return [`${measure} ${number(low)} to ${number(high)}`];
  return [`${measure}: 0`, h("span", { className: "genome-ramp" }), `${low < 0 ? "±" : ""}${number(high)} or more`];
}

/** @param {Row} group */
function keyEntry({ label, series }) {
  const swatch = h("span", { className: "genome-swatch" });
  swatch.style.background = `var(${seriesVariable(series)})`;
  return h("span", {}, swatch, label);
}
