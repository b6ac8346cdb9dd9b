// The box that shows where the browser is, and takes a locus, a chromosome or a gene's name.

import { isAbort, latest } from "../lib/async.js";
import { clamp } from "../lib/clamp.js";
import { h } from "../lib/dom.js";
import { formatLocus, padded, parseLocus, spanOf } from "./locus.js";

/** @import { Browser } from "./browser.js" */
/** @import { Locus } from "./locus.js" */
/** @import { Place } from "./source.js" */

const TYPING_MILLISECONDS = 120;
/** The bases that are shown on each side of a single position. */
const AROUND_ONE_BASE = 50;

export class LocusBox {
  #browser;
  #annotations;
  #nextSignal;
  #typing = 0;
  /** @type {Place[]} */
  #places = [];
  #active = -1;
  #input = h("input", {
    type: "text", placeholder: "Locus or gene", spellcheck: false,
    role: "combobox", ariaLabel: "Locus or gene", ariaAutoComplete: "list", ariaExpanded: "false",
  });
  #list = h("ul", { id: "genome-places", role: "listbox", ariaLabel: "Genes" });
  #message = h("p", { role: "alert" });
  #popup = h("div", { className: "genome-popup", hidden: true }, this.#list, this.#message);
  element = h("div", { className: "genome-locus" }, this.#input, this.#popup);

  /**
   * @param {Browser} browser
   * @param {string[]} annotations queries whose genes can be found, besides those in tracks
   */
  constructor(browser, annotations) {
    this.#browser = browser;
    this.#annotations = annotations;
    this.#nextSignal = latest(browser.page.signal);
    this.#input.setAttribute("aria-controls", this.#list.id);
    this.#input.onfocus = () => this.#input.select();
    this.#input.onblur = () => this.#reset();
    this.#input.oninput = () => this.#suggestSoon();
    this.#input.onkeydown = (event) => this.#onKey(event);
    this.#popup.onpointerdown = (event) => event.preventDefault(); // which would take the focus from the box, and close this
    browser.addEventListener("change", () => document.activeElement === this.#input || this.#reset());
  }

  focus() {
    this.#input.focus();
  }

  #reset() {
    this.#giveUp();
    this.#showPopup([]);
    this.#input.value = this.#browser.view.chr ? formatLocus(this.#browser.view) : "";
  }

  /** Ends any search, and returns the signal for the next. */
  #giveUp() {
    clearTimeout(this.#typing);
    return this.#nextSignal();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && this.#places.length > 0) this.#activate(clamp(this.#active + step, 0, this.#places.length - 1));
    else if (event.key === "Enter" && this.#active >= 0) this.#go(this.#reveal(this.#places[this.#active]));
    else if (event.key === "Enter") void this.#submit();
    else if (event.key === "Escape") this.#browser.focus();
    else return;
    event.preventDefault();
  }

  /** @param {Locus} locus */
  #go(locus) {
    this.#browser.go(locus);
    this.#browser.focus();
  }

  /**
   * Returns the locus around a gene, and adds the track that has the gene if it is not shown.
   * @param {Place} gene
   */
  #reveal(gene) {
    if (!this.#browser.tracks.some(({ source }) => source.query === gene.query)) this.#browser.add({ query: gene.query, display: "genes" });
    return padded(gene, 0.25);
  }

  #suggestSoon() {
    const [text, signal] = [this.#input.value.trim(), this.#giveUp()];
    this.#activate(-1);
    if (text === "" || parseLocus(text)) return this.#showPopup([]);
    // A failure is reported if the user goes on to press Enter.
    const suggest = () => this.#genesNamed(text, signal).then((places) => this.#showPopup(places), () => {});
    this.#typing = setTimeout(suggest, TYPING_MILLISECONDS);
  }

  async #submit() {
    const [text, signal] = [this.#input.value.trim(), this.#giveUp()];
    if (text === "") return;
    try {
      const found = await this.resolve(text, signal);
      if (Array.isArray(found)) this.#showPopup(found, found.length > 0 ? "" : this.explainUnknown(text));
      else this.#go(found);
    } catch (error) {
      if (!isAbort(error)) this.#showPopup([], /** @type {Error} */ (error).message);
    }
  }

  /**
   * Returns the locus that a text names, or else the genes that the user may have meant.
   * @param {string} text
   * @param {AbortSignal} signal
   * @returns {Promise<Locus | Place[]>}
   */
  async resolve(text, signal) {
    const browser = this.#browser;
    const locus = parseLocus(text);
    const wholeChromosome = () => {
      const found = browser.chromosomeNamed(text);
      return found && { chr: found.name, left: 0, right: found.end };
    };
    const whole = wholeChromosome();
    if (whole) return whole;
    if (locus && (browser.chromosomeNamed(locus.chr) || browser.tracks.some((track) => !track.source.isListed))) {
      return spanOf(locus) > 1 ? locus : padded({ ...locus, right: locus.left + 1 }, AROUND_ONE_BASE);
    }
    const places = await this.#genesNamed(text, signal); // An id such as HGNC:3236 looks like a locus.
    const exact = places.find((place) => place.name.toLowerCase() === text.toLowerCase());
    if (exact) return this.#reveal(exact);
    await browser.listChromosomes(); // This comes last, since for a slow query it takes long.
    signal.throwIfAborted();
    return wholeChromosome() ?? places;
  }

  /** @param {string} text */
  explainUnknown(text) {
    const locus = parseLocus(text);
    const example = `${this.#browser.view.chr || "chr7"}:1,000,000-1,200,000`;
    if (locus) return `No track has regions on ${locus.chr}. The menu beside this box lists the chromosomes.`;
    if (text.includes(":")) return `${text} is not a locus. Write one like ${example}, with the lower position first.`;
    if (this.#geneSources().length > 0) return `No gene or chromosome is named ${text}.`;
    return `No chromosome is named ${text}. To go to a gene, load a GTF, GFF3 or BED12 file of genes on the Data screen.`;
  }

  #geneSources() {
    const inTracks = this.#browser.tracks.filter((track) => track.style().display === "genes").map((track) => track.source);
    return [...new Set([...inTracks, ...this.#annotations.map((query) => this.#browser.sourceOf({ query }))])];
  }

  /**
   * @param {string} prefix
   * @param {AbortSignal} signal
   */
  async #genesNamed(prefix, signal) {
    const most = 10;
    const places = (await Promise.all(this.#geneSources().map((source) => source.placesNamed(prefix, signal)))).flat();
    signal.throwIfAborted();
    const distinct = [...Map.groupBy(places, (place) => `${place.name}\t${place.chr}`).values()].map(([first]) => first);
    return distinct.sort((a, b) => a.name.length - b.name.length).slice(0, most);
  }

  /** @param {Place[]} places */
  #showPopup(places, message = "") {
    /**
     * @param {Place} place
     * @param {number} i
     */
    const option = (place, i) => h("li", { id: `genome-place-${i}`, role: "option", onclick: () => this.#go(this.#reveal(place)) },
      place.name, " ", h("span", { className: "muted" }, formatLocus(place)));
    this.#places = places;
    this.#list.replaceChildren(...places.map(option));
    this.#message.textContent = message;
    this.#popup.hidden = places.length === 0 && !message;
    this.#input.ariaExpanded = String(places.length > 0);
    this.#activate(-1);
  }

  /** @param {number} active */
  #activate(active) {
    this.#active = active;
    [...this.#list.children].forEach((option, i) => (option.ariaSelected = String(i === active)));
    this.#input.setAttribute("aria-activedescendant", this.#list.children[active]?.id ?? "");
  }
}
