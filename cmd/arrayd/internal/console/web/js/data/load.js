// The page that loads dropped files.

import { addressOf } from "../lib/address.js";
import { quoteName } from "../lib/afl.js";
import { ApiError, isAbort, upload } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes, count, counted } from "../lib/format.js";
import { button, CLOSE_ICON, dropZone, errorBox, field, iconButton, noticeList, progressBar, select } from "../lib/widgets.js";
import { loadOptions } from "./load-options.js";

/** @import { Entry } from "../lib/catalogue.js" */
/** @import { Page } from "../lib/screen.js" */

const COULD_BE_A_SHEET = /\.(csv|tsv|txt)$/i;
const MOST_FILES_LISTED = 200;

/**
 * @param {Page} page
 * @param {{isFirst: boolean, onLoaded: () => Promise<Entry[]>}} options
 */
export function loadPage(page, { isFirst, onLoaded }) {
  const name = h("input", { required: true, pattern: "[A-Za-z_]\\w*", title: "Letters, digits and _, and no digit first", spellcheck: false });
  const chosen = chosenFiles(() => {
    form.hidden = chosen.files.size === 0;
    if (form.hidden) form.reset(); // or the next files would replace whatever the last ones were to
  });
  const options = loadOptions();
  const title = h("h1", {}, isFirst ? "The database is empty. Load some files." : "Load files");
  const outcome = h("div", { className: "stack" });
  const controls = h("fieldset", { className: "card stack padded" },
    chosen.element,
    h("div", { className: "form" }, field("Name", name), chosen.sheetField, options.modeField),
    options.details,
    h("div", { className: "row actions" }, button("Clear", clear), h("button", { className: "primary" }, "Load")));
  const form = h("form", { hidden: true, onsubmit }, controls);
  const zone = dropZone("Drop files or a folder here, with a sample sheet if you have one", (files) => {
    if (controls.disabled) return;
    chosen.add(files);
    fill(outcome);
    name.value ||= suggestedName(chosen.data());
    name.select();
  }, { multiple: true });

  function clear() {
    chosen.clear();
    fill(outcome);
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    controls.disabled = true;
    try {
      const { summary, notices } = await send();
      const made = (await onLoaded()).find((entry) => entry.name === name.value);
      const link = made && h("a", { className: "button primary", href: addressOf("data", { open: `${made.kind}:${made.name}` }) }, `Open ${made.name}`);
      fill(outcome, h("div", { className: "message success", role: "status" }, h("strong", {}, summary), h("div", { className: "row" }, link)), noticeList(notices));
      chosen.clear();
      fill(title, "Load files");
      link?.focus();
    } catch (error) {
      if (isAbort(error)) fill(outcome, noticeList(["The load was cancelled. It is stored whole or not at all, so nothing is half loaded."]));
      else fill(outcome, errorBox(error), error instanceof ApiError && noticeList(error.notices));
    }
    controls.disabled = false;
    outcome.scrollIntoView({ block: "nearest" });
  }

  async function send() {
    await Promise.all([...chosen.files.values()].map(checkUnchanged));
    const body = new FormData();
    for (const [flag, value] of [["name", name.value], ...options.flags()]) body.append(flag, value);
    for (const file of chosen.files.values()) body.append(file === chosen.sheet() ? "meta" : "files", file);
    const cancel = new AbortController();
    const progress = progressBar("Sending the files");
    const signal = AbortSignal.any([cancel.signal, page.signal]);
    fill(outcome, h("div", { className: "card padded row" }, h("div", { className: "grow" }, progress.element), button("Cancel", () => cancel.abort())));
    outcome.scrollIntoView({ block: "nearest" });
    page.showAFL(`COPY ${chosen.isTable() ? "" : "DATASET "}${quoteName(name.value)} FROM STDIN`);
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    try {
      return await upload("/api/load", body, {
        signal,
        onProgress: (sent, total) => progress.set(sent / total, `Sending: ${bytes(sent)} of ${bytes(total)}. Leaving this screen cancels the load.`),
        onEvent: ({ read, total }) => (read < total ? progress.set(read / total, `Reading: ${bytes(read)} of ${bytes(total)}`) : progress.set(null, "Storing")),
      });
    } finally {
      cancel.abort();
    }
  }

  return h("div", { className: "fill scrolls" }, h("div", { className: "load-page stack padded" },
    title,
    h("p", { className: "muted" },
      "Files of regions (BED, narrowPeak, GTF, bigWig, BAM, VCF and more, compressed or not) become a dataset with a sample for each file. ",
      "A sheet with a column named file or sample gives the samples their metadata. One CSV, Parquet or NumPy file by itself becomes an array."),
    zone, outcome, form));
}

/**
 * Keeps and lists the files to load, and which of them is the sample sheet.
 * @param {() => void} onchange
 */
function chosenFiles(onchange) {
  /** @type {Map<string, File>} */
  const files = new Map();
  const element = h("div", { className: "stack" });
  const sheetField = h("div", { className: "field" });
  let sheetName = "";
  const sheet = () => files.get(sheetName);
  const data = () => [...files.values()].filter((file) => file !== sheet() && !file.name.endsWith(".meta"));
  const candidates = () => [...files.keys()].filter((name) => COULD_BE_A_SHEET.test(name));

  function show() {
    const all = [...files.values()];
    const rows = all.slice(0, MOST_FILES_LISTED).map(({ name, size }) => h("div", { className: "row" },
      h("span", { className: "grow clipped" }, name), h("span", { className: "muted" }, bytes(size)),
      iconButton(CLOSE_ICON, `Leave out ${name}`, () => files.delete(name) && show())));
    const unlisted = all.length > rows.length && h("div", { className: "row muted" }, `and ${count(all.length - rows.length)} more`);
    fill(element, h("h2", {}, `${counted(all.length, "file")}, ${bytes(all.reduce((sum, { size }) => sum + size, 0))}`),
      h("div", { className: "file-list" }, ...rows, unlisted));
    fill(sheetField, field("Sample sheet", select([["", "None"], ...candidates()], sheetName, (name) => (sheetName = name))));
    onchange();
  }

  return {
    files, element, sheetField, sheet, data,
    isTable: () => files.size === 1 && !sheet() && /\.(csv|tsv|parquet|pq|npy)(\.gz|\.zst)?$/i.test(data()[0]?.name ?? ""),
    /** @param {File[]} added A file takes the place of one of its name, so a mended one can be dropped again. */
    add(added) {
      for (const file of added) files.set(file.name, file);
      if (files.size > 1 && candidates().length === 1) [sheetName] = candidates();
      show();
    },
    clear() {
      files.clear();
      sheetName = "";
      show();
    },
  };
}

/**
 * A browser will not send a file that was edited after it was chosen, and reports that as a fault of the network.
 * @param {File} file
 */
function checkUnchanged(file) {
  return file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error(`${file.name} has been changed or moved since you chose it. Drop it here again.`);
  });
}

/** @param {File[]} files */
function suggestedName(files) {
  if (files.length !== 1) return files.some(({ name }) => /peak/i.test(name)) ? "PEAKS" : "SAMPLES";
  return files[0].name.replace(/\..*/s, "").replace(/\W+/g, "_").replace(/^(?=\d)/, "_").toUpperCase();
}
