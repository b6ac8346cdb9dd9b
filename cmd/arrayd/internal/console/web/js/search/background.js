// What a search takes chance to be: regions anywhere in the genome, or only within a universe of regions.

import { fill, h } from "../lib/dom.js";
import { dropZone } from "../lib/drop-zone.js";
import { CLOSE_ICON, emptyState, field, iconButton, select } from "../lib/widgets.js";

/** @import { Page } from "../lib/screen.js" */

/**
 * The dropped files, which outlast a visit as the file of regions does.
 * @type {Map<string, File>}
 */
const files = new Map();

/** The address's "against" is empty, "sizes" or "universe" for a file, or one of those, a colon and a dataset's name. */
export class Background {
  #choice;
  #onchange;
  #fileName = h("span", { className: "chip" });

  /**
   * @param {Page} page
   * @param {string[]} datasets
   * @param {() => unknown} onchange
   */
  constructor(page, datasets, onchange) {
    this.#onchange = () => {
      this.#showFile();
      return onchange();
    };
    /**
     * @param {string} label
     * @param {[string, string][]} options
     */
    const group = (label, options) => h("optgroup", { label }, ...options.map(([value, text]) => new Option(text, value)));
    /**
     * @param {string} kind
     * @param {string} words
     * @returns {(dataset: string) => [string, string]}
     */
    const stored = (kind, words) => (dataset) => [`${kind}:${dataset}`, `${words} ${dataset}`];
    this.#choice = select([], "", (against) => {
      page.remember({ against });
      return this.#onchange();
    });
    this.#choice.append(
      group("The whole genome, as in bedtools fisher", [
        ["", "the genome, with estimated sizes"],
        ["sizes", "the genome, with sizes from a file"],
        ...datasets.map(stored("sizes", "the genome, with the sizes in")),
      ]),
      group("A universe of regions, as in LOLA", [
        ["universe", "a universe from a file"],
        ...datasets.map(stored("universe", "the universe")),
      ]),
    );
    this.#choice.value = page.params.get("against") ?? "";
    this.#choice.selectedIndex = Math.max(this.#choice.selectedIndex, 0);
    this.#choice.className = "search-background";
    this.element = h("div", { className: "row" }, field("against", this.#choice), this.#fileName);
    this.#showFile();
  }

  #showFile() {
    const file = files.get(this.#choice.value);
    this.#fileName.hidden = !file;
    fill(this.#fileName, file?.name, iconButton(CLOSE_ICON, "Choose another file", () => files.delete(this.#choice.value) && this.#onchange()));
  }

  isUniverse() {
    return this.#choice.value.startsWith("universe");
  }

  lacksFile() {
    return ["sizes", "universe"].includes(this.#choice.value) && !files.has(this.#choice.value);
  }

  /** Returns what asks for the file that is lacking. */
  prompt() {
    const [title, explanation, label] = this.isUniverse()
      ? ["Which regions could have been found?", "A universe is all the regions that might have been peaks, such as all open chromatin.", "Drop the universe"]
      : ["How long are the chromosomes?", "A chrom.sizes file has a chromosome's name and its length on each line.", "Drop a chrom.sizes file"];
    const zone = dropZone(label, ([file]) => {
      files.set(this.#choice.value, file);
      return this.#onchange();
    });
    return h("div", { className: "stack" }, emptyState(title, explanation), zone);
  }

  /**
   * @param {FormData} form
   * @param {File} regions which the server would not tell from another file of its name
   */
  addTo(form, regions) {
    const [kind, dataset] = this.#choice.value.split(/:(.*)/s);
    const file = files.get(kind);
    if (dataset) form.append(kind, dataset);
    else if (file) form.append(kind, file, file.name === regions.name ? `${kind}.${file.name}` : file.name);
  }
}
