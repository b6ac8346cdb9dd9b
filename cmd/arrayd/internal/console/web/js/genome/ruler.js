// The two strips above the tracks: the whole chromosome with the view marked on it, and the view's positions.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { onDrag } from "./gestures.js";
import { formatLength, pixelOf, positionAt, spanOf } from "./locus.js";
import { blank, colourOf, snapped } from "./paint.js";

/** @import { Browser } from "./browser.js" */
/** @import { View } from "./locus.js" */

const RULER_HEIGHT = 24;

export class Ruler {
  #name = h("span", { className: "genome-label" });
  #span = h("span", { className: "genome-label muted" });
  #marker = h("div", { className: "genome-marker" });
  #chosen = h("div", { className: "genome-chosen", hidden: true });
  #canvas = h("canvas");
  #overview = h("div", { className: "genome-overview", title: "Click or drag to move along the chromosome" }, this.#marker);
  /** The part whose width all tracks have. */
  plot = h("div", { className: "genome-ruler", title: "Drag across a stretch to zoom to it" }, this.#canvas, this.#chosen);
  element = h("div", { className: "genome-rulers" }, this.#name, this.#overview, this.#span, this.plot);

  /** @param {Browser} browser */
  constructor(browser) {
    /** @param {number} x */
    const centreOn = (x) => browser.centreOn((x / this.#overview.clientWidth) * browser.length(), { isFleeting: true });
    onDrag(this.#overview, { move: (_, x) => centreOn(x), click: centreOn });
    onDrag(this.plot, {
      move: (start, x) => {
        this.#chosen.hidden = false;
        Object.assign(this.#chosen.style, { left: `${Math.min(start, x)}px`, width: `${Math.abs(x - start)}px` });
      },
      end: (start, x) => {
        this.#chosen.hidden = true;
        const [left, right] = [Math.min(start, x), Math.max(start, x)].map((pixel) => positionAt(browser.view, pixel));
        browser.move(left, right - left);
      },
    });
  }

  /**
   * @param {View} view
   * @param {number} length the chromosome's, or Infinity while it is unknown
   */
  paint(view, length) {
    this.#name.textContent = view.chr;
    this.#span.textContent = formatLength(spanOf(view));
    this.#overview.inert = this.#marker.hidden = length === Infinity;
    Object.assign(this.#marker.style, { left: `min(${(100 * view.left) / length}%, 100% - 3px)`, width: `${(100 * spanOf(view)) / length}%` });

    const context = blank(this.#canvas, view.pixels, RULER_HEIGHT);
    const roomForLabel = 110;
    const step = roundStep((spanOf(view) * roomForLabel) / view.pixels);
    context.fillStyle = colourOf("--muted");
    for (let base = Math.ceil((view.left + 1) / step) * step; base <= view.right; base += step) {
      const x = snapped(pixelOf(view, base - 0.5)); // Bases count from 1, and a tick is in the middle of its base.
      const label = step >= 1e6 ? `${count(base / 1e6)} Mb` : step >= 1e3 ? `${count(base / 1e3)} kb` : count(base);
      const half = context.measureText(label).width / 2;
      context.fillRect(x, RULER_HEIGHT - 5, 1, 5);
      if (x >= half && x + half <= view.pixels) context.fillText(label, x - half, RULER_HEIGHT - 9);
    }
  }
}

/**
 * Returns the first of 1, 2, 5, 10, 20 and so on that is not less than a number.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((multiple) => multiple * power >= least) ?? 10);
}
