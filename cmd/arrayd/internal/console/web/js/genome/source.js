// What the server knows of one query whose result is regions. The routes are described in docs/http.md.

import { post } from "../lib/api.js";

/** @import { Sample } from "../lib/catalogue.js" */
/** @import { Locus } from "./locus.js" */

/** @typedef {{numbers: string[], signal: string, genes: boolean, names: string[], samples: Sample[]}} Description */
/** @typedef {{name: string, alias: string, end: number}} Chromosome */
/** @typedef {{name: string, strand: string, extent: number[], exons: number[][], coding: number[] | null}} Gene */
/** @typedef {Locus & {name: string, query: string}} Place */
/** @typedef {"lanes" | "heat" | "depth" | "genes"} Display */
/** @typedef {Locus & {query: string, width: number, display: Display, attribute: string, rows: number[][]}} PixelsRequest */

/**
 * A track in pixels, row after row. It has bars, shades or genes.
 * @typedef {object} Picture
 * @property {PixelsRequest} request
 * @property {number} bins
 * @property {string} measure what the scale counts
 * @property {number} low
 * @property {number} high
 * @property {Float32Array} [highs] NaN where there is no region
 * @property {Float32Array} [lows] absent if no value is negative
 * @property {Int8Array} [shades] 0 where there is no region
 * @property {Gene[]} [genes]
 * @property {number[]} [strays] samples that have regions here and were in no row
 * @property {string} afl
 * @property {string[]} notices
 */

export class Source {
  /** @type {Promise<Description> | undefined} */
  #description;
  /** @type {Promise<void> | undefined} */
  #listing;
  /** @type {Chromosome[]} */
  chromosomes = [];
  /** Whether there is no chromosome but those listed. */
  isListed = false;

  /**
   * @param {string} query
   * @param {AbortSignal} signal
   */
  constructor(query, signal) {
    this.query = query;
    this.signal = signal;
  }

  /**
   * @param {string} route
   * @param {object} body
   * @param {AbortSignal} signal
   * @returns {Promise<any>}
   */
  #ask(route, body = {}, signal = this.signal) {
    return post(`/api/genome/${route}`, { query: this.query, ...body }, signal);
  }

  /** Asks once, and again only after a failure. */
  describe() {
    return (this.#description ??= this.#ask("track").catch((error) => {
      this.#description = undefined;
      throw error;
    }));
  }

  /** Fills in the chromosomes. That takes a pass over all the regions, so nothing else should wait for it. */
  listChromosomes() {
    return (this.#listing ??= this.#ask("chromosomes").then(
      ({ chromosomes, more }) => {
        this.chromosomes = chromosomes;
        this.isListed = !more;
      },
      (error) => {
        this.#listing = undefined;
        throw error;
      },
    ));
  }

  /**
   * Returns this query's own name for a chromosome, or null if it is known to have no region there.
   * @param {{name: string, alias: string}} wanted
   */
  spell({ name, alias }) {
    const own = this.chromosomes.find((c) => c.name === name) ?? this.chromosomes.find((c) => c.alias === alias);
    return own?.name ?? (this.isListed ? null : name);
  }

  /**
   * @param {PixelsRequest} request
   * @param {AbortSignal} signal
   * @returns {Promise<Picture>}
   */
  async pixels(request, signal) {
    const reply = await this.#ask("pixels", request, signal);
    return {
      ...reply,
      request,
      highs: reply.highs && new Float32Array(decode(reply.highs)),
      lows: reply.lows && new Float32Array(decode(reply.lows)),
      shades: reply.shades && new Int8Array(decode(reply.shades)),
    };
  }

  /**
   * Returns the first regions in a locus, of some samples or with no sids of all.
   * @param {Locus} locus
   * @param {number[]} sids
   * @param {AbortSignal} signal
   * @returns {Promise<{columns: {name: string, type: string}[], rows: any[][], more: boolean, afl: string}>}
   */
  regions({ chr, left, right }, sids, signal) {
    return this.#ask("regions", { chr, left, right, sids }, signal);
  }

  /**
   * Returns the middle of the nearest region beyond a position.
   * @param {string} chr
   * @param {number} position
   * @param {boolean} backward
   * @returns {Promise<number | null>}
   */
  async next(chr, position, backward) {
    return (await this.#ask("next", { chr, position, backward })).middle;
  }

  /**
   * @param {string} prefix
   * @param {AbortSignal} signal
   * @returns {Promise<Place[]>}
   */
  async placesNamed(prefix, signal) {
    /** @type {{places: Place[]}} */
    const { places } = await this.#ask("names", { prefix }, signal);
    return places.map((place) => ({ ...place, query: this.query }));
  }
}

/** @param {string} base64 */
function decode(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes.buffer;
}
