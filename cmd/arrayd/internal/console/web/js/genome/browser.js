// The genome browser's state: where it is looking, and its tracks.
//
// A move repaints every track at once from the pixels that it already has, and then asks for new ones.
// A fleeting move, such as one step of a drag, asks only if nothing is on its way, and again when the moves stop.

import { h } from "../lib/dom.js";
import { selectionIn, selectionQuery } from "../lib/selection.js";
import { Details } from "./details.js";
import { fitted, formatLocus, middleOf, spanOf } from "./locus.js";
import { Ruler } from "./ruler.js";
import { Source } from "./source.js";
import { Tip } from "./tip.js";
import { Track } from "./track.js";

/** @import { Page } from "../lib/screen.js" */
/** @import { Locus, View } from "./locus.js" */
/** @import { Chromosome } from "./source.js" */
/** @import { Spec } from "./specs.js" */

/** @typedef {{isFleeting?: boolean}} Pace */

const PAUSE_MILLISECONDS = 100;

/** It sends the event "change" when the view, the tracks or the known chromosomes have changed. */
export class Browser extends EventTarget {
  /**
   * Until the first call of go, chr is empty.
   * @type {View}
   */
  view = { chr: "", left: 0, right: 1, pixels: 1 };
  /** @type {Track[]} */
  tracks = [];
  tip = new Tip();
  details = new Details(this);

  /** @type {Map<string, Source>} */
  #sources = new Map();
  /** The right end of the last locus that was asked for by name, which may lie beyond all regions. */
  #furthest = 0;
  #pause = 0;
  #ruler = new Ruler(this);
  #list = h("div", { className: "genome-tracks" });
  #scroller = h("div", { className: "genome-scroller", role: "group", ariaLabel: "Tracks", tabIndex: 0 }, this.#ruler.element, this.#list);
  element = h("div", { className: "genome" }, this.#scroller, this.details.element, this.tip.element);

  /**
   * @param {Page} page
   * @param {Spec[]} specs
   */
  constructor(page, specs) {
    super();
    this.page = page;
    this.selection = selectionIn(page.params);
    this.tracks = specs.map((spec) => new Track(this, spec));
    this.#list.append(...this.tracks.map((track) => track.element));
    const resizes = new ResizeObserver(() => this.view.chr && this.#show(this.view, { isFleeting: true }));
    resizes.observe(this.#scroller);
    page.signal.addEventListener("abort", () => {
      resizes.disconnect();
      clearTimeout(this.#pause);
    });
    addEventListener("themechange", () => this.#recolour(), { signal: page.signal });
  }

  focus() {
    this.#scroller.focus();
  }

  /**
   * Tracks of one query share a source, and so ask for its samples and chromosomes once.
   * @param {Spec} spec
   */
  sourceOf({ query = selectionQuery(this.selection) }) {
    const source = this.#sources.get(query) ?? new Source(query, this.page.signal);
    this.#sources.set(query, source);
    return source;
  }

  /** @param {Spec} spec */
  titleOf({ title, query, display }) {
    const name = query?.replace(/^(\w+)_RD$/, "$1") ?? this.selection.dataset;
    return title || (display === "depth" ? `Depth of ${name}` : name);
  }

  /** Asks which chromosomes the tracks have, and draws each track again that spells this one differently. */
  async listChromosomes() {
    /** @param {Track} track */
    const list = async ({ source }) => {
      await source.listChromosomes();
      if (this.view.chr) this.#show(this.view);
    };
    // A failure that matters is met again by the track, which shows it.
    await Promise.allSettled(this.tracks.map(list));
  }

  /** Returns the chromosomes of all tracks, with one entry for those that differ only in spelling. The lowest track names it. */
  chromosomes() {
    /** @type {Map<string, Chromosome>} */
    const byAlias = new Map();
    for (const c of this.tracks.flatMap((track) => track.source.chromosomes)) {
      byAlias.set(c.alias, { ...c, end: Math.max(byAlias.get(c.alias)?.end ?? 0, c.end) });
    }
    return [...byAlias.values()];
  }

  /**
   * Finds a chromosome by a name in any style and any case.
   * @param {string} name
   */
  chromosomeNamed(name) {
    const all = this.tracks.flatMap((track) => track.source.chromosomes);
    const spellings = [name, `chr${name}`].map((spelling) => spelling.toLowerCase());
    const found = all.find((c) => c.name === name) ?? all.find((c) => spellings.includes(c.alias.toLowerCase()));
    return found && this.chromosomes().find((c) => c.alias === found.alias);
  }

  /** Returns the chromosome in view. Its end is Infinity while no track is known to have it. */
  chromosome() {
    const { chr } = this.view;
    return { alias: chr, end: Infinity, ...this.chromosomeNamed(chr), name: chr };
  }

  /** Returns how far the view can go to the right. No track knows a chromosome's true length. */
  length() {
    return Math.max(this.chromosome().end, this.#furthest);
  }

  /**
   * Jumps to a locus. The browser's Back button returns from a jump, unless it is the first.
   * @param {Locus} locus
   */
  go({ chr, left, right }) {
    const locus = fitted(this.chromosomeNamed(chr)?.name ?? chr, left, right - left);
    this.#furthest = locus.right;
    this.page.remember({ locus: locusParam(locus) }, { push: this.view.chr !== "" });
    this.#show(locus);
  }

  /**
   * @param {number} left
   * @param {number} span
   * @param {Pace} [pace]
   */
  move(left, span, pace) {
    if (this.view.chr) this.#show(fitted(this.view.chr, left, span, this.length()), pace);
  }

  /** @param {number} fraction of the view, negative for left */
  pan(fraction) {
    this.move(this.view.left + fraction * spanOf(this.view), spanOf(this.view));
  }

  /**
   * @param {number} factor above 1 zooms out
   * @param {number} anchor the fraction of the view that stays in place
   * @param {Pace} [pace]
   */
  zoom(factor, anchor = 1 / 2, pace) {
    const span = spanOf(fitted("", 0, spanOf(this.view) * factor, this.length()));
    this.move(this.view.left + anchor * (spanOf(this.view) - span), span, pace);
  }

  /**
   * @param {number} position
   * @param {Pace} [pace]
   */
  centreOn(position, pace) {
    this.move(this.view.left + position - middleOf(this.view), spanOf(this.view), pace);
  }

  /**
   * @param {Locus} locus
   * @param {Pace} pace
   */
  #show({ chr, left, right }, { isFleeting = false } = {}) {
    if (this.page.signal.aborted) return;
    this.view = { chr, left, right, pixels: Math.max(this.#ruler.plot.clientWidth, 1) };
    clearTimeout(this.#pause);
    if (isFleeting) this.#pause = setTimeout(() => this.#show(this.view), PAUSE_MILLISECONDS);
    else this.page.remember({ locus: locusParam(this.view) });
    for (const track of this.tracks) {
      if (!isFleeting || !track.isLoading) void track.load();
    }
    this.#ruler.paint(this.view, this.length());
    for (const track of this.tracks) track.paint();
    this.dispatchEvent(new Event("change"));
  }

  #recolour() {
    this.#ruler.paint(this.view, this.length());
    for (const track of this.tracks) track.recolour();
  }

  /** Tracks call this when they begin and end a load. */
  reportProgress() {
    const isBusy = this.tracks.some((track) => track.isLoading);
    this.#scroller.ariaBusy = String(isBusy);
    if (!isBusy) this.page.showAFL(this.tracks.flatMap((track) => track.shown?.picture.afl ?? []));
  }

  /** Asks again for whatever has failed. */
  retry() {
    void this.listChromosomes();
    if (this.view.chr) this.#show(this.view);
  }

  /** @param {Spec} spec */
  add(spec) {
    const track = new Track(this, spec);
    this.tracks.push(track);
    this.#list.append(track.element);
    track.element.scrollIntoView({ block: "nearest" });
    this.rememberTracks();
    this.retry();
  }

  /** @param {Track} track */
  remove(track) {
    this.tracks.splice(this.tracks.indexOf(track), 1);
    track.dispose();
    track.element.remove();
    this.focus();
    this.rememberTracks();
    this.reportProgress();
    this.dispatchEvent(new Event("change"));
  }

  /**
   * @param {Track} track
   * @param {-1 | 1} step
   */
  shift(track, step) {
    const place = this.tracks.indexOf(track);
    const neighbour = this.tracks[place + step];
    if (!neighbour) return;
    [this.tracks[place], this.tracks[place + step]] = [neighbour, track];
    track.element[step < 0 ? "after" : "before"](neighbour.element); // Moving the track itself would take the focus from its button.
    this.rememberTracks();
  }

  rememberTracks() {
    this.page.remember({ track: null, tracks: JSON.stringify(this.tracks.map((track) => track.spec)) });
  }
}

/**
 * Writes a locus for the address, without commas in its numbers.
 * @param {Locus} locus
 */
const locusParam = (locus) => locus.chr + formatLocus({ ...locus, chr: "" }).replaceAll(",", "");
