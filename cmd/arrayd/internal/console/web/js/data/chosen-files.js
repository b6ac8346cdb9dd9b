// The files that a load is to send.

import { fill, h } from "../lib/dom.js";
import { bytes, count, counted } from "../lib/format.js";
import { CLOSE_ICON, field, iconButton, select } from "../lib/widgets.js";

const COULD_BE_A_SHEET = /\.(csv|tsv|txt)$/i;
const MOST_FILES_LISTED = 200;

/**
 * Keeps and lists the files to load, and which of them is the sample sheet.
 * @param {() => void} onchange
 */
export function chosenFiles(onchange) {
  /** @type {Map<string, File>} */
  const files = new Map();
  const element = h("div", { className: "stack" });
  const sheetField = h("div", { className: "field" });
  let sheetName = "";
  let hasUserChosenSheet = false;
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
    fill(sheetField, field("Sample sheet", select([["", "None"], ...candidates()], sheetName, (name) => {
      sheetName = name;
      hasUserChosenSheet = true;
    })));
    onchange();
  }

  return {
    files, element, sheetField, sheet, data,
    isTable: () => files.size === 1 && !sheet() && /\.(csv|tsv|parquet|pq|npy)(\.gz|\.zst)?$/i.test(data()[0]?.name ?? ""),
    /**
     * A file takes the place of an earlier one of its name, so that a mended one can be dropped again. Returns a notice for each such file.
     * @param {File[]} added
     */
    add(added) {
      const twin = [...Map.groupBy(added, ({ name }) => name)].find(([, namesakes]) => namesakes.length > 1)?.[0];
      if (twin) throw new Error(`Several of these files are named ${twin}, so none of the files was taken. Rename them, or load one folder at a time.`);
      const notices = added.filter(({ name }) => files.has(name)).map(({ name }) => `${name} has taken the place of the earlier file of that name.`);
      for (const file of added) files.set(file.name, file);
      if (!hasUserChosenSheet && files.size > 1 && candidates().length === 1) [sheetName] = candidates();
      show();
      return notices;
    },
    clear() {
      files.clear();
      sheetName = "";
      hasUserChosenSheet = false;
      show();
    },
  };
}
