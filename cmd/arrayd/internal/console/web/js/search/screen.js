// The Search screen: ranks a dataset's samples by their overlap with a file of regions.

import { addressOf, go } from "../lib/address.js";
import { ApiError, send, upload } from "../lib/api.js";
import { isAbort, latest } from "../lib/async.js";
import { fetchCatalogue } from "../lib/catalogue.js";
import { fill, h, saveFile } from "../lib/dom.js";
import { dropZone } from "../lib/drop-zone.js";
import { bytes, counted } from "../lib/format.js";
import { paramsOf, selectionIn, selectionQuery } from "../lib/selection.js";
import { button, emptyState, errorBox, field, progressBar, select, toastError } from "../lib/widgets.js";
import { Background } from "./background.js";
import { rankingView } from "./ranking.js";
import { askHowToRead, READING_LABELS, readingOptions } from "./reading.js";

/** @import { Page, Screen } from "../lib/screen.js" */

/** @type {[string, string][]} */
const TAILS = [["greater", "enrichment"], ["less", "depletion"], ["two", "either"]];

/**
 * A file cannot go into an address. It is kept here, so that the ranking is there again after a look at another screen.
 * @type {File | undefined}
 */
let regions;

/** @type {Screen} */
export const searchScreen = { name: "search", title: "Search", icon: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l5 5", open };

/** @param {Page} page */
async function open(page) {
  const catalogue = await fetchCatalogue(page.signal);
  const datasets = catalogue.filter(({ kind }) => kind === "dataset").toSorted((a, b) => isOfGenes(a) - isOfGenes(b)).map(({ name }) => name);
  if (datasets.length === 0) {
    const explanation = "Load some peak files as a dataset. Then drop another file here, to see which of them it resembles most.";
    const link = h("a", { className: "button primary", href: addressOf("data") }, "Load files");
    return page.root.append(emptyState("There are no samples to search yet", explanation, link));
  }
  page.remember(paramsOf({ ...selectionIn(page.params), dataset: selectionIn(page.params).dataset || datasets[0] }));
  await new Search(page, datasets).run();
}

/**
 * Hardly anybody searches an annotation, so it is not the first choice.
 * @param {{name: string}} dataset
 */
const isOfGenes = ({ name }) => Number(/gene|gencode/i.test(name));

class Search {
  #body = h("div", { className: "fill" });

  /**
   * @param {Page} page
   * @param {string[]} datasets
   */
  constructor(page, datasets) {
    this.page = page;
    this.selection = selectionIn(page.params);
    this.nextSignal = latest(page.signal);
    this.background = new Background(page, datasets, () => this.run());
    this.tail = select(TAILS, page.params.get("tail") ?? "", (tail) => {
      page.remember({ tail });
      return this.run();
    });
    const { dataset } = this.selection;
    const choice = select([...new Set([...datasets, dataset])], dataset, (chosen) => {
      go("search", { ...Object.fromEntries(page.params), dataset: chosen, samples: null });
    });
    const reading = button("How to read the file", () => askHowToRead(page, () => this.run()));
    const toolbar = h("div", { className: "toolbar" },
      field("Search in", choice), field("for", this.tail), this.background.element, h("span", { className: "grow" }), reading);
    page.root.append(toolbar, this.#body);
  }

  /** @param {File} file */
  #form(file) {
    const form = new FormData();
    form.append("dataset", this.selection.dataset);
    if (this.selection.sids) form.append("part", selectionQuery(this.selection));
    form.append("tail", this.tail.value);
    for (const [name, value] of readingOptions(this.page)) form.append(name, value);
    form.append("regions", file);
    this.background.addTo(form, file);
    return form;
  }

  /** @param {string} label */
  #dropZone(label) {
    return dropZone(label, ([file]) => {
      regions = file;
      return this.run();
    });
  }

  /** @returns {Promise<void>} */
  async run() {
    const signal = this.nextSignal();
    const file = regions;
    const { dataset, sids } = this.selection;
    const whom = sids ? `the ${counted(sids.length, "selected sample")} of ${dataset}` : `the samples of ${dataset}`;
    this.page.showAFL([]);
    if (this.background.lacksFile()) return this.#centre(this.background.prompt());
    if (!file) {
      const explanation = "Your file is compared with each sample, and is not stored.";
      return this.#centre(emptyState(`Which of ${whom} look like yours?`, explanation), this.#dropZone("Drop a peak file"));
    }
    const progress = progressBar(`Sending ${file.name}`);
    const cancel = () => {
      regions = undefined;
      return this.run();
    };
    this.#centre(h("div", { className: "card padded stack" }, progress.element, h("div", { className: "row actions" }, button("Cancel", cancel))));
    /**
     * @param {number} sent
     * @param {number} total
     */
    const onProgress = (sent, total) => {
      if (sent < total) progress.set(sent / total, `Sending ${file.name}: ${bytes(sent)} of ${bytes(total)}`);
      else progress.set(null, `Comparing ${file.name} with ${whom}`);
    };
    try {
      const ranking = await upload("/api/search", this.#form(file), { signal, onProgress });
      this.page.showAFL(`-- $1 is the regions of the dropped file, and any $2 is the sizes or the universe.\n${ranking.afl}`);
      const about = { dataset, fileName: file.name, isInUniverse: this.background.isUniverse(), download: () => this.#download(file) };
      fill(this.#body, ...rankingView({ ...ranking, notices: READING_LABELS.rewordAll(ranking.notices) }, about, this.#dropZone("Drop another file")));
    } catch (error) {
      const wouldFailAgain = error instanceof ApiError && error.status === 400;
      if (!isAbort(error)) this.#centre(errorBox(READING_LABELS.rewordError(error), wouldFailAgain ? undefined : () => this.run()), this.#dropZone("Drop another file"));
    }
  }

  /** @param {...Node} parts */
  #centre(...parts) {
    fill(this.#body, h("div", { className: "stack search-centre" }, ...parts));
  }

  /** @param {File} file */
  async #download(file) {
    const form = this.#form(file);
    form.append("csv", "true");
    try {
      const reply = await send("/api/search", { body: form, signal: this.page.signal });
      saveFile(await reply.blob(), `${file.name}.${this.selection.dataset}.csv`);
    } catch (error) {
      toastError(error);
    }
  }
}
