// Taking files from the user.

import { h, icon } from "./dom.js";
import { toast } from "./widgets.js";

export const UPLOAD_ICON = "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4";

/**
 * Returns a place to drop files or folders on, which also opens the browser's chooser.
 * @param {string} label
 * @param {(files: File[], innerFolders: string[]) => unknown} onFiles It is also told of the folders within dropped folders, which are not read.
 * @param {{multiple?: boolean}} [options]
 */
export function dropZone(label, onFiles, { multiple = false } = {}) {
  /** @param {(File | string)[]} found Files, and the paths of inner folders. */
  function take(found) {
    const [files, innerFolders] = [found.filter((each) => each instanceof File), found.filter((each) => typeof each === "string")];
    if (multiple && found.length > 0) onFiles(files, innerFolders);
    else if (files.length > 1) toast(`Drop one file here, not ${files.length}.`);
    else if (files.length === 1) onFiles(files, []);
  }
  const input = h("input", {
    type: "file",
    multiple,
    ariaLabel: label,
    onchange() {
      take([...(input.files ?? [])]);
      input.value = ""; // so that the same file can be chosen again once it is mended
    },
  });
  const zone = h("label", {
    className: "drop-zone",
    ondragover(event) {
      event.preventDefault();
      zone.classList.add("is-target");
    },
    ondragleave: () => zone.classList.remove("is-target"),
    async ondrop(event) {
      event.preventDefault();
      zone.classList.remove("is-target");
      take((await Promise.all([...(event.dataTransfer?.items ?? [])].map(contentsOf))).flat());
    },
  }, icon(UPLOAD_ICON), h("strong", {}, label), h("span", {}, "or click to choose"), input);
  return zone;
}

/**
 * Returns a dropped file, or the files and the paths of the folders that lie directly in a dropped folder.
 * @param {DataTransferItem} item
 * @returns {Promise<(File | string)[]>}
 */
async function contentsOf(item) {
  const entry = item.webkitGetAsEntry();
  if (!entry?.isDirectory) return [item.getAsFile() ?? []].flat();
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const contents = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return Promise.all(contents);
    for (const child of batch.filter(({ name }) => !name.startsWith("."))) {
      if (child.isDirectory) contents.push(`${entry.name}/${child.name}`);
      else contents.push(new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (child).file(resolve, reject)));
    }
  }
}
