// The drawer under the tracks that lists the regions at a click, with their attributes.

import { isAbort, latest } from "../lib/async.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { grid } from "../lib/grid.js";
import { CLOSE_ICON, errorBox, iconButton, spinner } from "../lib/widgets.js";
import { formatLocus, padded } from "./locus.js";
import { valueOf } from "./rows.js";

/** @import { Sample } from "../lib/catalogue.js" */
/** @import { Browser } from "./browser.js" */
/** @import { Locus } from "./locus.js" */
/** @import { Track } from "./track.js" */

/** A region's columns begin with its dimensions. */
const [SID, CHR, LEFT, RIGHT, STRAND] = [0, 1, 2, 3, 4];
const FIRST_ATTRIBUTE = 6;

export class Details {
  #browser;
  /** @type {(() => AbortSignal) | undefined} */
  #nextSignal;
  #title = h("h2");
  #metadata = h("span", { className: "genome-metadata grow" });
  #body = h("div", { className: "genome-regions" });
  #head = h("div", { className: "genome-head" }, this.#title, this.#metadata, iconButton(CLOSE_ICON, "Close", () => this.close()));
  element = h("section", { className: "genome-details", ariaLabel: "Regions", ariaLive: "polite", hidden: true }, this.#head, this.#body);

  /** @param {Browser} browser */
  constructor(browser) {
    this.#browser = browser;
  }

  close() {
    this.#nextSignal?.();
    this.element.hidden = true;
  }

  /**
   * @param {Track} track
   * @param {Locus} locus
   * @param {Sample[]} samples none stands for all
   */
  async show(track, locus, samples) {
    this.#nextSignal ??= latest(this.#browser.page.signal);
    const signal = this.#nextSignal();
    const owner = samples.length === 1 ? samples[0].name : track.title;
    this.element.hidden = false;
    this.#title.textContent = owner;
    this.#metadata.replaceChildren(...(samples.length === 1 ? chipsOf(samples[0]) : []));
    this.#body.replaceChildren(spinner("Finding the regions"));
    try {
      const found = await track.source.regions(locus, samples.map((sample) => sample.sid), signal);
      if (found.rows.length > 0) this.#title.append(`: ${found.more ? "the first " : ""}${counted(found.rows.length, "region")}`);
      this.#body.replaceChildren(found.rows.length > 0 ? this.#table(track, found) : h("p", { className: "muted" }, `There is no region at ${formatLocus(locus)}.`));
    } catch (error) {
      if (!isAbort(error)) this.#body.replaceChildren(errorBox(error, () => this.show(track, locus, samples)));
    }
  }

  /**
   * @param {Track} track
   * @param {{columns: {name: string}[], rows: any[][]}} found
   */
  #table(track, { columns, rows }) {
    const names = new Map(track.description?.samples.map(({ sid, name }) => [sid, name]));
    const attributes = columns.map(({ name }, c) => ({ name, numeric: rows.some((row) => typeof row[c] === "number") })).slice(FIRST_ATTRIBUTE);
    /** @param {any[]} row */
    const link = (row) => {
      const locus = { chr: String(row[CHR]), left: row[LEFT], right: row[RIGHT] };
      const text = locus.left === locus.right ? `${formatLocus({ ...locus, right: locus.right + 1 })}, before the base` : formatLocus(locus);
      return h("button", { type: "button", className: "genome-link", title: "Zoom to this region", onclick: () => this.#browser.go(padded(locus, 1)) }, text);
    };
    return grid({
      label: "Regions at the click",
      columns: [{ name: "sample" }, { name: "locus" }, { name: "length", numeric: true }, { name: "strand" }, ...attributes],
      rows: rows.map((row) => [names.get(row[SID]) ?? row[SID], link(row), row[RIGHT] - row[LEFT], row[STRAND], ...row.slice(FIRST_ATTRIBUTE)]),
    });
  }
}

/** @param {Sample} sample */
const chipsOf = (sample) =>
  Object.keys(sample.metadata)
    .filter((name) => name !== "sample")
    .map((name) => h("span", { className: "chip" }, `${name}: ${valueOf(sample, name)}`));
