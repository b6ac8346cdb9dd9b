// The dialog that exports a whole result to a file.

import { get, send } from "./api.js";
import { fill, h, icon, saveFile } from "./dom.js";
import { FieldLabels } from "./flags.js";
import { bytes } from "./format.js";
import { button, dialog, field, formDialog, noticeList, progressBar, select, toastError } from "./widgets.js";

const DOWNLOAD_ICON = "M12 4v12M7 11l5 5 5-5M4 16v4h16v-4";

/**
 * @param {string} query
 * @param {string} stem The file's name, without an ending.
 */
export function downloadButton(query, stem) {
  return button([icon(DOWNLOAD_ICON), "Download"], () => openDialog(query, stem).catch(toastError));
}

/**
 * @param {string} query
 * @param {string} stem
 */
async function openDialog(query, stem) {
  const format = select(await get("/api/export"), "csv", showOptions);
  const value = h("input", { placeholder: "the attribute to write, if there are several" });
  const fillText = h("input", { placeholder: "such as 0 or NA" });
  const sizes = h("input", { placeholder: "an array loaded from chrom.sizes, such as HG38_RD" });
  const perSample = h("input", { type: "checkbox" });
  const guard = h("input", { type: "checkbox", checked: true, title: "Puts ' before text that a spreadsheet would run as a formula" });
  /** @type {{name: string, label: string, input: HTMLInputElement, formats: RegExp}[]} */
  const options = [
    { name: "value", label: "Value", input: value, formats: /^(bedGraph|bigWig|matrix|mtx|npy)$/ },
    { name: "fill", label: "Where there is none", input: fillText, formats: /^matrix$/ },
    { name: "sizes", label: "Chromosome sizes", input: sizes, formats: /^big/ },
    { name: "per_sample", label: "A file for each sample", input: perSample, formats: /bed|Peak|big|gtf|saf/ },
    { name: "guard_formulas", label: "Safe for spreadsheets", input: guard, formats: /^(csv|tsv|matrix)$/ },
  ];
  const labels = new FieldLabels(Object.fromEntries(options.map(({ name, label }) => [name.replaceAll("_", "-"), label])));
  const applicable = () => options.filter(({ formats }) => formats.test(format.value));
  const fields = h("div", { className: "field" });
  const progress = progressBar("The server is writing the file");
  progress.element.hidden = true;

  function showOptions() {
    fill(fields, ...applicable().map(({ label, input }) => field(label, input)));
  }

  showOptions();
  formDialog("Download the whole result", "Download", [h("div", { className: "form" }, field("Format", format), fields), progress.element], async (signal) => {
    const chosen = applicable().map(({ name, input }) => [name, input.type === "checkbox" ? input.checked : input.value.trim()]);
    progress.set(null);
    progress.element.hidden = false;
    try {
      const response = await send("/api/export", { body: { query, format: format.value, ...Object.fromEntries(chosen) }, signal });
      await receive(response, stem, progress);
      const notices = JSON.parse(decodeURIComponent(response.headers.get("Arrayd-Notices") ?? "[]"));
      if (notices.length > 0) dialog("About the file", noticeList(labels.rewordAll(notices)));
    } catch (error) {
      throw labels.rewordError(error);
    } finally {
      progress.element.hidden = true;
    }
  });
}

/**
 * @param {Response} response
 * @param {string} stem
 * @param {ReturnType<typeof progressBar>} progress
 */
async function receive(response, stem, progress) {
  const { headers } = response;
  const total = Number(headers.get("Content-Length"));
  let received = 0;
  const counter = new TransformStream({
    transform(piece, next) {
      received += piece.length;
      progress.set(total ? received / total : null, `Received ${bytes(received)}`);
      next.enqueue(piece);
    },
  });
  const file = await new Response(response.body?.pipeThrough(counter), { headers }).blob();
  saveFile(file, stem + (/filename=result(.*)/.exec(headers.get("Content-Disposition") ?? "")?.[1] ?? ""));
}
