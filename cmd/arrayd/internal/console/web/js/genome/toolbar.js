// The genome browser's buttons, and the keys that do the same.

import { go } from "../lib/address.js";
import { postForBlob } from "../lib/api.js";
import { h, saveFile } from "../lib/dom.js";
import { naturally } from "../lib/format.js";
import { button, iconButton, select, toast, toastError } from "../lib/widgets.js";
import { middleOf, pixelOf } from "./locus.js";

/** @import { Browser } from "./browser.js" */
/** @import { LocusBox } from "./locus-box.js" */

/** @type {[string, string][]} */
export const KEYS = [
  ["/", "Go to a locus or a gene"],
  ["← →", "Pan"],
  ["+ −", "Zoom, as do a double click and Ctrl with the wheel"],
  ["[ ]", "Go to the previous or the next region"],
  ["i", "List the regions in the middle of the view"],
];

/**
 * @param {Browser} browser
 * @param {LocusBox} locusBox
 * @param {string[]} datasets
 * @param {() => void} addTrack
 */
export function toolbar(browser, locusBox, datasets, addTrack) {
  const { page } = browser;
  const stepper = new RegionStepper(browser);
  /**
   * @param {string} label
   * @param {string} path
   * @param {string[]} keys
   * @param {() => void} action
   */
  const control = (label, path, keys, action) => {
    for (const key of keys) page.onKey(key, action);
    return iconButton(path, label, action);
  };
  /** @param {...HTMLElement} buttons */
  const group = (...buttons) => h("div", { className: "genome-buttons" }, ...buttons);
  page.onKey("/", () => locusBox.focus());
  page.onKey("i", () => stepper.inspect());
  page.onKey("Escape", () => browser.details.close());
  return h(
    "div",
    { className: "toolbar" },
    datasets.length > 1 && datasetChoice(browser, datasets),
    chromosomeChoice(browser),
    locusBox.element,
    group(
      control("Pan left", "M14 6l-6 6 6 6", ["ArrowLeft"], () => browser.pan(-1 / 4)),
      control("Pan right", "M10 6l6 6-6 6", ["ArrowRight"], () => browser.pan(1 / 4)),
    ),
    group(
      control("Zoom out", "M5 12h14", ["-"], () => browser.zoom(2)),
      control("Zoom in", "M5 12h14M12 5v14", ["+", "="], () => browser.zoom(1 / 2)),
    ),
    group(
      control("Previous region", "M6 6v12M17 6l-6 6 6 6", ["["], () => stepper.step(true).catch(toastError)),
      control("Next region", "M18 6v12M7 6l6 6-6 6", ["]"], () => stepper.step(false).catch(toastError)),
    ),
    h("span", { className: "grow" }),
    button("Add track", addTrack),
    button("Save as SVG", () => saveFigure(browser).catch(toastError)),
  );
}

/**
 * @param {Browser} browser
 * @param {string[]} datasets
 */
function datasetChoice({ page, selection }, datasets) {
  const choice = select(datasets, selection.dataset, (dataset) => go("genome", { ...Object.fromEntries(page.params), dataset, samples: null }));
  return Object.assign(choice, { ariaLabel: "Dataset" });
}

/** @param {Browser} browser */
function chromosomeChoice(browser) {
  const choice = select([], "", (chr) => browser.go({ chr, left: 0, right: browser.chromosomeNamed(chr)?.end ?? 0 }));
  let listed = "";
  browser.addEventListener("change", () => {
    const current = browser.chromosomeNamed(browser.view.chr)?.name ?? browser.view.chr;
    const isScaffold = (/** @type {string} */ name) => Number(name.includes("_"));
    const names = [...new Set([current, ...browser.chromosomes().map((c) => c.name)])].sort((a, b) => isScaffold(a) - isScaffold(b) || naturally(a, b));
    if (listed !== names.join("\t")) choice.replaceChildren(...names.map((name) => new Option(name, name)));
    listed = names.join("\t");
    choice.value = current;
  });
  return Object.assign(choice, { ariaLabel: "Chromosome", className: "genome-chromosome" });
}

/** Walks from region to region of the first track that has samples. */
class RegionStepper {
  /** The last region gone to, and the view that it left. At a chromosome's ends the region is not in the view's middle. */
  #last = { position: 0, place: "" };

  /** @param {Browser} browser */
  constructor(browser) {
    this.browser = browser;
  }

  #track() {
    const { tracks } = this.browser;
    return tracks.find((track) => ["lanes", "heat"].includes(track.style().display)) ?? tracks.at(0);
  }

  #place() {
    const { chr, left, right } = this.browser.view;
    return `${chr}:${left}-${right}`;
  }

  #position() {
    return this.#last.place === this.#place() ? this.#last.position : middleOf(this.browser.view);
  }

  /** @param {boolean} backward */
  async step(backward) {
    const { browser } = this;
    const track = this.#track();
    if (!track) return;
    const chr = track.source.spell(browser.chromosome());
    const position = chr === null ? null : await track.source.next(chr, this.#position(), backward);
    if (position === null) return toast(`${track.title} has no region further ${backward ? "left" : "right"} on ${browser.view.chr}.`);
    browser.centreOn(position);
    this.#last = { position, place: this.#place() };
  }

  inspect() {
    this.#track()?.inspect(pixelOf(this.browser.view, this.#position()));
  }
}

/**
 * The server draws the figure, with the code that draws the shell's.
 * @param {Browser} browser
 */
async function saveFigure({ tracks, view, page }) {
  if (tracks.some((track) => track.isLoading)) return toast("The tracks are still loading. Save the view when they are drawn.");
  const drawn = tracks.flatMap((track) => {
    if (!track.shown) return [];
    const { picture, layout } = track.shown;
    const labels = layout.rows.map(({ label, series }) => ({ label, series, group: layout.groups[series]?.label }));
    return [{ ...picture.request, title: track.title, labels, own_scales: track.hasOwnScales() }];
  });
  if (drawn.length === 0) return toast("No track has anything to draw here.");
  const { chr, left, right } = view;
  saveFile(await postForBlob("/api/genome/figure", { chr, left, right, tracks: drawn }, page.signal), `${chr}_${left + 1}-${right}.svg`);
}
