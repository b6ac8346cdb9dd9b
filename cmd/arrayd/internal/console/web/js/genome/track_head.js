// The line above a track: its name, its scale, the key to its colours, and the choices of how to draw it.

import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { CLOSE_ICON, button, field, iconButton, select } from "../lib/widgets.js";
import { seriesVariable } from "./paint.js";
import { MOST_LANES } from "./rows.js";

/** @import { Row } from "./rows.js" */
/** @import { Picture } from "./source.js" */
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
    this.element = h("header", {}, h("div", { className: "genome-head" }, this.#title, this.#scale, this.#key, this.#toggle, remove), this.#choices);
  }

  update() {
    const { title, source, shown } = this.#track;
    const mostInKey = 12;
    const { picture, layout } = shown ?? {};
    this.#title.textContent = title;
    this.#title.title = source.query;
    this.#scale.replaceChildren(...(picture && !picture.genes && picture.high > picture.low ? scaleOf(picture) : []));
    this.#key.replaceChildren(...(layout && layout.groups.length <= mostInKey ? layout.groups.map(keyEntry) : []));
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
    /** @param {string} label @param {"attribute" | "colour" | "label"} name @param {string} none @param {string[]} options */
    const choice = (label, name, none, options) =>
      field(label, select([["", none], ...options.map((option) => /** @type {Option} */ ([option, option]))], style[name], (value) => track.restyle({ [name]: value })));
    const forSamples = [
      choice("Height or shade", "attribute", "number of regions", numbers),
      choice("Colour by", "colour", "nothing", track.colourings.names),
      choice("Name by", "label", "sample", names.filter((name) => name !== "sample")),
    ];
    const showRelevant = () => forSamples.forEach((element) => (element.hidden = !["lanes", "heat"].includes(track.style().display)));
    /** @type {Option[]} */
    const displays = [["", "automatic"], ["lanes", "a lane for each sample"], ["heat", "heat strip"], ["depth", "depth across samples"], ["genes", "genes"]];
    const display = select(displays.filter(([value]) => value !== "lanes" || samples.length <= MOST_LANES), track.spec.display ?? "", (value) => {
      track.restyle({ display: value });
      showRelevant();
    });
    showRelevant();
    this.#choices.replaceChildren(
      field("Draw as", display),
      ...forSamples,
      h("span", { className: "grow" }),
      button("Move up", () => track.browser.shift(track, -1)),
      button("Move down", () => track.browser.shift(track, 1)),
    );
  }
}

/** @param {Picture} picture */
function scaleOf({ measure, low, high, shades }) {
  if (!shades) return [`${measure} ${number(low)} to ${number(high)}`];
  return [`${measure} 0`, h("span", { className: "genome-ramp" }), `${low < 0 ? "±" : ""}${number(high)} or more`];
}

/** @param {Row} group */
function keyEntry({ label, series }) {
  const swatch = h("span", { className: "genome-swatch" });
  swatch.style.background = `var(${seriesVariable(series)})`;
  return h("span", {}, swatch, label);
}
