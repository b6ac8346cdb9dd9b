// One track: it asks the server for the pixels of the view, and paints the last that came.

import { isAbort, latest } from "../lib/async.js";
import { h } from "../lib/dom.js";
import { count, counted, number } from "../lib/format.js";
import { errorBox, noticeList } from "../lib/widgets.js";
import { GENE_ROW_CHOICES, GENE_ROW_HEIGHT, paintGenes, placeGenes } from "./genes.js";
import { addGestures } from "./gestures.js";
import { binsOf, positionAt, spanOf } from "./locus.js";
import { blank, heatImage, paintBars, paintHeat, seriesVariable } from "./paint.js";
import { LABEL_HEIGHT, MOST_LANES, USUAL_LANES, bandsOf, colourings, layOut, pooled } from "./rows.js";
import { TrackHead } from "./track-head.js";

/** @import { Browser } from "./browser.js" */
/** @import { PlacedGene } from "./genes.js" */
/** @import { View } from "./locus.js" */
/** @import { Layout } from "./rows.js" */
/** @import { Description, Display, Picture } from "./source.js" */
/** @import { Spec } from "./specs.js" */

/** In a wider view, lanes of several samples are a solid hedge, and heat says more. */
const WIDEST_LANES = 20_000_000;
const DEPTH_HEIGHT = 56;

export class Track {
  /** @type {Description | undefined} */
  description;
  /** The metadata that can colour the samples. */
  colourings = colourings([], []);
  /** @type {{picture: Picture, layout: Layout, chr: string, heat?: HTMLCanvasElement} | undefined} */
  shown;
  isLoading = false;

  /** What was last asked for, so that it is not asked for again. */
  #asked = "";
  /** @type {PlacedGene[]} */
  #genes = [];
  #removed = new AbortController();
  #nextSignal;
  #head = new TrackHead(this);
  #labels = h("div", { className: "genome-labels" });
  #canvas = h("canvas", { role: "img" });
  #blankNote = h("div", { className: "genome-blank muted" });
  #body = h("div", { className: "genome-body" }, this.#labels, h("div", { className: "genome-plot" }, this.#canvas, this.#blankNote));
  #messages = h("div", { className: "genome-messages" });
  element = h("section", { className: "genome-track" }, this.#head.element, this.#body, this.#messages);

  /**
   * @param {Browser} browser
   * @param {Spec} spec
   */
  constructor(browser, spec) {
    this.browser = browser;
    this.spec = spec;
    this.source = browser.sourceOf(spec);
    this.title = browser.titleOf(spec);
    this.element.ariaLabel = this.title;
    this.#nextSignal = latest(AbortSignal.any([browser.page.signal, this.#removed.signal]));
    this.#head.update();
    addGestures(this.#canvas, browser, (x, y) => this.inspect(x, y));
    this.#canvas.addEventListener("pointermove", (event) => browser.tip.show(event, this.#describePoint(event.offsetX, event.offsetY)));
    this.#canvas.addEventListener("pointerleave", () => browser.tip.hide());
  }

  dispose() {
    this.#removed.abort();
  }

  /** @param {Partial<Spec>} changes */
  restyle(changes) {
    Object.assign(this.spec, changes);
    this.browser.rememberTracks();
    void this.load();
  }

  /** Returns how the track is drawn: as the user chose, or else as suits its samples and the view. */
  style() {
    const { numbers = [], signal = "", genes = false, samples = [] } = this.description ?? {};
    const { display = "", attribute = signal, colour = this.colourings.usual, label = "", scale, rows = "" } = this.spec;
    const isCrowded = samples.length > USUAL_LANES || (samples.length > 1 && spanOf(this.browser.view) > WIDEST_LANES);
    const usual = genes && samples.length <= 1 ? "genes" : isCrowded ? "heat" : "lanes";
    return {
      display: /** @type {Display} */ (display === "lanes" && samples.length > MOST_LANES ? "heat" : display || usual),
      attribute: numbers.includes(attribute) ? attribute : "",
      colour: this.colourings.names.includes(colour) ? colour : "",
      label,
      scale: scale === "own" ? scale : "",
      rows: GENE_ROW_CHOICES.includes(rows) ? rows : GENE_ROW_CHOICES[0],
    };
  }

  hasOwnScales() {
    return this.shown?.picture.request.display === "lanes" && this.style().scale === "own";
  }

  /** Returns how many of the genes in view had no room of their own. */
  crowdedGenes() {
    return this.#genes.filter(({ labelLeft }) => labelLeft === null).length;
  }

  /** Brings the picture up to date with the view and the style. It never fails: an error is shown in the track. */
  async load() {
    const { view } = this.browser;
    const chr = this.source.spell(this.browser.chromosome());
    const wanted = JSON.stringify([view.chr, chr, binsOf(view), this.spec]);
    if (wanted === this.#asked) return;
    this.#asked = wanted;
    const signal = this.#nextSignal();
    this.#setLoading(true);
    try {
      if (!this.description) this.#adopt(await this.source.describe());
      signal.throwIfAborted();
      if (chr === null) this.#showNothing(`No regions on ${view.chr}`);
      else await this.#fetch(view, chr, signal);
    } catch (error) {
      if (isAbort(error)) return;
      this.#asked = "";
      this.#showNothing("");
      this.#messages.replaceChildren(errorBox(error, () => this.browser.retry()));
    }
    this.#head.update();
    this.#setLoading(false);
  }

  /** @param {Description} description */
  #adopt(description) {
    this.description = description;
    this.colourings = colourings(description.samples, description.names);
  }

  /** @param {boolean} isLoading */
  #setLoading(isLoading) {
    this.isLoading = isLoading;
    this.element.ariaBusy = String(isLoading);
    this.browser.reportProgress();
  }

  /**
   * @param {View} view
   * @param {string} chr
   * @param {AbortSignal} signal
   * @returns {Promise<void>}
   */
  async #fetch(view, chr, signal) {
    const description = /** @type {Description} */ (this.description);
    const { display, attribute, colour, label } = this.style();
    const layout =
      display === "genes"
        ? pooled("", Number(this.style().rows) * GENE_ROW_HEIGHT)
        : display === "depth"
          ? pooled(counted(description.samples.length, "sample"), DEPTH_HEIGHT)
          : layOut(description.samples, { colour, label, isHeat: display === "heat" });
    const rows = layout.rows.map((row) => row.samples.map((sample) => sample.sid));
    const picture = await this.source.pixels({ query: this.source.query, chr, ...binsOf(view), display, attribute, rows }, signal);
    signal.throwIfAborted();
    // A query may make up samples that no metadata lists, and a load may have added some.
    const unknown = picture.strays?.filter((sid) => !description.samples.some((sample) => sample.sid === sid)) ?? [];
    if (unknown.length > 0) {
      const strays = unknown.map((sid) => ({ sid, name: `sample_${sid}`, metadata: {} }));
      this.#adopt({ ...description, samples: [...description.samples, ...strays].sort((a, b) => a.sid - b.sid) });
      return this.#fetch(view, chr, signal);
    }
    this.shown = { picture, layout, chr: view.chr };
    this.#labels.replaceChildren(...bandsOf(layout).map(sideLabel));
    this.#blankNote.textContent = isBlank(picture) ? (display === "genes" ? "No genes here" : "No regions here") : "";
    this.#messages.replaceChildren(...(picture.notices.length > 0 ? [noticeList(picture.notices)] : []));
    this.#canvas.ariaLabel = `${this.title}: ${picture.genes?.map((gene) => gene.name).join(", ") ?? `${picture.measure} up to ${number(picture.high)}`}`;
    this.paint();
  }

  /** @param {string} note */
  #showNothing(note) {
    this.shown = undefined;
    this.#labels.replaceChildren();
    this.#messages.replaceChildren();
    this.#blankNote.textContent = this.#canvas.ariaLabel = note;
    this.paint();
  }

  /** Paints in the colours of a new theme. */
  recolour() {
    if (this.shown) this.shown.heat = undefined;
    this.paint();
  }

  paint() {
    const { shown } = this;
    const { view } = this.browser;
    const roomForNote = 28;
    const context = blank(this.#canvas, view.pixels, shown?.layout.rows.length ? shown.layout.rows.length * shown.layout.rowHeight : roomForNote);
    this.#genes = [];
    if (!shown?.layout.rows.length || shown.chr !== view.chr) return;
    const { picture, layout } = shown;
    if (picture.genes) {
      this.#genes = placeGenes(context, view, picture.genes, layout.rowHeight / GENE_ROW_HEIGHT);
      paintGenes(context, view, this.#genes);
    } else if (picture.shades) {
      shown.heat ??= heatImage(layout, picture);
      paintHeat(context, view, layout, picture, shown.heat);
    } else {
      paintBars(context, view, layout, picture, this.hasOwnScales());
    }
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #geneAt(x, y) {
    return this.#genes.find(({ row, left, right }) => row === Math.floor(y / GENE_ROW_HEIGHT) && left - 2 <= x && x <= right + 2)?.gene;
  }

  /**
   * Returns the lines of the tooltip.
   * @param {number} x
   * @param {number} y
   */
  #describePoint(x, y) {
    const { view } = this.browser;
    const position = Math.floor(positionAt(view, x));
    const place = `${view.chr}:${count(position + 1)}`;
    if (!this.shown) return [place];
    const { picture, layout } = this.shown;
    const r = Math.floor(y / layout.rowHeight);
    const row = layout.rows[r];
    if (picture.genes || !row) return [this.#geneAt(x, y)?.name ?? "", place];
    const bin = Math.floor((position - picture.request.left) / picture.request.width);
    const pixel = bin >= 0 && bin < picture.bins ? r * picture.bins + bin : -1;
    const [low, high] = [picture.lows?.[pixel] ?? 0, picture.highs?.[pixel] ?? NaN];
    const who = row.samples.length > 1 ? `${row.samples[0].name} and ${count(row.samples.length - 1)} more` : (row.samples[0]?.name ?? "");
    return [who, Number.isNaN(high) ? "" : `${picture.measure} ${number(-low > high ? low : high)}`, place];
  }

  /**
   * Lists the regions at a point, or without y those of all rows.
   * @param {number} x
   * @param {number} [y]
   */
  inspect(x, y) {
    if (!this.shown) return;
    const { picture, layout } = this.shown;
    const tolerance = 2;
    const gene = y === undefined ? undefined : this.#geneAt(x, y);
    const [left, right] = gene?.extent ?? [x - tolerance, x + tolerance].map((pixel) => Math.max(Math.floor(positionAt(this.browser.view, pixel)), 0));
    const samples = y === undefined ? [] : (layout.rows[Math.floor(y / layout.rowHeight)]?.samples ?? []);
    void this.browser.details.show(this, { chr: picture.request.chr, left, right: Math.max(right, left + 1) }, samples);
  }
}

/** @param {Picture} picture */
const isBlank = ({ genes, shades, highs }) => (genes ? genes.length === 0 : shades ? !shades.some(Boolean) : (highs?.every(Number.isNaN) ?? true));

/** @param {{label: string, series: number, height: number}} band */
function sideLabel({ label, series, height }) {
  const text = h("span", { className: height >= 2 * LABEL_HEIGHT ? "genome-two-lines" : "" }, height >= LABEL_HEIGHT ? label : "");
  const element = h("div", { className: "genome-label", title: label }, text);
  element.style.height = `${height}px`;
  if (series >= 0) element.style.borderRightColor = `var(${seriesVariable(series)})`;
  return element;
}
