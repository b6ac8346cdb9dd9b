// The page that loads dropped files.

import { addressOf } from "../lib/address.js";
import { quoteName } from "../lib/afl.js";
import { ApiError, isUnreachable, unreachable, upload } from "../lib/api.js";
import { isAbort } from "../lib/async.js";
import { fill, h } from "../lib/dom.js";
import { dropZone } from "../lib/drop-zone.js";
import { bytes } from "../lib/format.js";
import { button, errorBox, field, noticeList, progressBar } from "../lib/widgets.js";
import { chosenFiles } from "./chosen-files.js";
import { adviceOnFlags, LOAD_LABELS, loadOptions } from "./load-options.js";

/** @import { Entry } from "../lib/catalogue.js" */
/** @import { Page } from "../lib/screen.js" */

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
  const zone = dropZone("Drop files or a folder here, with a sample sheet if you have one", take, { multiple: true });

  /**
   * @param {File[]} files
   * @param {string[]} innerFolders
   */
  function take(files, innerFolders) {
    if (controls.disabled) return;
    try {
      const leftOut = innerFolders.map((folder) => `${folder} is a folder within a folder, so its files are left out. Drop it here to add them.`);
      fill(outcome, noticeList([...leftOut, ...chosen.add(files)]));
    } catch (error) {
      return fill(outcome, errorBox(error));
    }
    if (chosen.files.size > 0) name.value ||= suggestedName(chosen.data());
    name.select();
  }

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
      // The load is stored by now. An error here must not pass for its failure, or the user would load the files twice.
      const made = (await onLoaded().catch(() => [])).find((entry) => entry.name === name.value);
      const link = made && h("a", { className: "button primary", href: addressOf("data", { open: `${made.kind}:${made.name}` }) }, `Open ${made.name}`);
      fill(outcome, h("div", { className: "message success", role: "status" }, h("strong", {}, summary), h("div", { className: "row" }, link)), noticesOf(LOAD_LABELS.rewordAll(notices)));
      chosen.clear();
      fill(title, "Load files");
      link?.focus();
    } catch (error) {
      fill(outcome, ...failureView(error));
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
      const last = await upload("/api/load", body, {
        signal,
        onProgress: (sent, total) => progress.set(sent / total, `Sending: ${bytes(sent)} of ${bytes(total)}. Leaving this screen cancels the load.`),
        onEvent: ({ read, total }) => (read < total ? progress.set(read / total, `Reading: ${bytes(read)} of ${bytes(total)}`) : progress.set(null, "Storing")),
      });
      // A proxy may end the reply early, after a line of progress.
      if (!last.summary) throw unreachable();
      return last;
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

/** @param {unknown} error */
function failureView(error) {
  if (isAbort(error)) return [noticeList(["The load was cancelled. It is stored whole or not at all, so nothing is half loaded."])];
  if (isUnreachable(error)) {
    return [errorBox(new Error("The connection to the server was lost. The load is stored whole or not at all, so look at the data before you load again."))];
  }
  const reworded = LOAD_LABELS.rewordError(error);
  return [errorBox(reworded), reworded instanceof ApiError && noticesOf(reworded.notices, reworded.message, reworded.hint ?? "")];
}

/**
 * @param {string[]} notices
 * @param {...string} shownAbove Other messages, which may name flags too.
 */
function noticesOf(notices, ...shownAbove) {
  return noticeList([...notices, ...adviceOnFlags([...shownAbove, ...notices])]);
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
