// The Genome screen: finds what there is to show, and where to start.

import { addressOf } from "../lib/address.js";
import { quoteName } from "../lib/afl.js";
import { get } from "../lib/api.js";
import { fetchCatalogue, regionsOf } from "../lib/catalogue.js";
import { h } from "../lib/dom.js";
import { paramsOf, selectionIn } from "../lib/selection.js";
import { emptyState, spinner, toast } from "../lib/widgets.js";
import { askForTrack } from "./add-track.js";
import { Browser } from "./browser.js";
import { fitted, parseLocus } from "./locus.js";
import { LocusBox } from "./locus-box.js";
import { parseSpecs } from "./specs.js";
import { KEYS, toolbar } from "./toolbar.js";

/** @import { Page, Screen } from "../lib/screen.js" */
/** @import { Chromosome } from "./source.js" */

/** @type {Screen} */
export const genomeScreen = { name: "genome", title: "Genome", icon: "M3 20h18M6 20v-5M10 20V5M14 20v-9M18 20v-3", keys: KEYS, open };

/** @param {Page} page */
async function open(page) {
  const { datasets, others, annotations } = await findRegions(page.signal);
  const written = page.params.get("tracks");
  const given = written === null ? null : parseSpecs(written);
  if (written !== null && !given) toast("The tracks in the address are damaged or cut short, so the usual ones are shown.");
  const extra = page.params.get("track");
  if (datasets.length === 0 && others.length === 0 && !given?.length && !extra) return page.root.append(nothingToBrowse());
  /** @param {string} dataset */
  const isAnnotation = (dataset) => annotations.includes(regionsOf(dataset));
  const dataset = selectionIn(page.params).dataset || (datasets.find((name) => !isAnnotation(name)) ?? datasets.at(0) ?? "");
  page.remember(paramsOf({ ...selectionIn(page.params), dataset }));

  /** @param {string} query */
  const stored = (query) => (annotations.includes(query) ? { query, display: "genes" } : { query });
  const ofSelection = isAnnotation(dataset) ? [{ display: "genes" }] : [...annotations.slice(0, 1).map(stored), { display: "depth" }, {}];
  const usual = dataset ? ofSelection : others.slice(0, 1).map(stored);
  const browser = new Browser(page, [...(given ?? usual), ...(extra ? [{ query: extra }] : [])]);
  if (extra) browser.rememberTracks();
  const locusBox = new LocusBox(browser, annotations);
  const offers = [
    ...(dataset ? [{ label: "The selected samples", spec: {} }, { label: "Depth of the selected samples", spec: { display: "depth" } }] : []),
    ...[...datasets.map(regionsOf), ...others].map((query) => ({ label: browser.titleOf({ query }), spec: stored(query) })),
  ];
  page.root.append(toolbar(browser, locusBox, datasets, () => askForTrack(browser, offers)), browser.element);
  await start(browser, locusBox, page.params.get("locus") ?? "");
}

/**
 * Returns the datasets' names, and as AFL the other arrays and views of regions, and the arrays of genes.
 * @param {AbortSignal} signal
 */
async function findRegions(signal) {
  const [catalogue, { arrays }] = await Promise.all([fetchCatalogue(signal), get("/api/genome/annotations", signal)]);
  const ofRegions = catalogue.filter(({ dimensions }) => dimensions.map((d) => d.name).join() === "sid,chr,left,right,strand,x");
  return {
    datasets: catalogue.filter(({ kind }) => kind === "dataset").map(({ name }) => name),
    others: ofRegions.filter(({ kind }) => kind !== "dataset").map(({ name }) => quoteName(name)),
    annotations: /** @type {string[]} */ (arrays).map(quoteName),
  };
}

const nothingToBrowse = () =>
  emptyState(
    "There are no regions to browse yet",
    "Load BED, narrowPeak, bigWig or BAM files, and each gets a lane here. A GTF or GFF3 file adds genes, which you can go to by name.",
    h("a", { className: "button primary", href: addressOf("data") }, "Load files"),
  );

/**
 * Goes to the address's locus. If that is a gene or a chromosome, or there is none, the server must be asked first.
 * @param {Browser} browser
 * @param {LocusBox} locusBox
 * @param {string} text
 */
async function start(browser, locusBox, text) {
  const locus = parseLocus(text);
  if (locus) {
    browser.go(locus);
    return void browser.listChromosomes();
  }
  const waiting = spinner("Finding where the regions lie");
  browser.element.append(waiting);
  browser.element.classList.add("genome-starting");
  try {
    await browser.listChromosomes();
    const found = text === "" ? [] : await locusBox.resolve(text, browser.page.signal);
    if (text !== "" && Array.isArray(found)) toast(locusBox.explainUnknown(text));
    const first = Array.isArray(found) ? await somewhereWithRegions(browser) : found;
    if (!browser.view.chr && !browser.page.signal.aborted) browser.go(first);
  } finally {
    waiting.remove();
    browser.element.classList.remove("genome-starting");
  }
}

/**
 * Returns a stretch around a region in the middle of a chromosome, which as many tracks have as possible.
 * @param {Browser} browser
 */
async function somewhereWithRegions(browser) {
  const usualSpan = 200_000;
  const sources = browser.tracks.map((track) => track.source);
  const source = sources.findLast(({ chromosomes }) => chromosomes.length > 0);
  if (!source) return fitted("chr1", 0, usualSpan); // Each track then says that it is empty, or why it failed.
  /** @param {Chromosome} chromosome */
  const popularity = (chromosome) => sources.filter((other) => other.spell(chromosome) !== null).length;
  const { name, end } = source.chromosomes.reduce((best, chromosome) => (popularity(chromosome) > popularity(best) ? chromosome : best));
  const middle = (await source.next(name, Math.floor(end / 2), false)) ?? end / 2;
  return fitted(name, middle - usualSpan / 2, usualSpan, end);
}
