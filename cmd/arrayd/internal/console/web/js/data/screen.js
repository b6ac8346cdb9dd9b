// The Data screen: what the database holds, and loading more. The address's "open" is KIND:NAME, or "load".

import { addressOf } from "../lib/address.js";
import { fetchCatalogue } from "../lib/catalogue.js";
import { fill, h, icon } from "../lib/dom.js";
import { UPLOAD_ICON } from "../lib/drop-zone.js";
import { bytes, count, counted } from "../lib/format.js";
import { grid } from "../lib/grid.js";
import { mayWrite } from "../lib/session.js";
import { emptyState, figure, menuLink, spinner } from "../lib/widgets.js";
import { entryPage } from "./entry.js";
import { loadPage } from "./load.js";

/** @import { Entry } from "../lib/catalogue.js" */
/** @import { Page, Screen } from "../lib/screen.js" */

const KINDS = { dataset: "Datasets", array: "Arrays", view: "Views", stream: "Streams" };

/** @type {Screen} */
export const dataScreen = {
  name: "data",
  title: "Data",
  icon: "M4 6c0-4 16-4 16 0s-16 4-16 0v12c0 4 16 4 16 0V6M4 12c0 4 16 4 16 0",
  keys: [["/", "Filter the samples"], ["l", "Load files"]],
  async open(page) {
    page.root.append(spinner("Reading the catalogue"));
    const entries = await fetchCatalogue(page.signal, { sizes: true });
    const opened = page.params.get("open");
    const menu = h("nav", { className: "menu", ariaLabel: "Catalogue" }, ...menuOf(entries, opened));
    const loadLink = h("a", { className: "button", href: addressOf("data", { open: "load" }) }, icon(UPLOAD_ICON), "Load files");
    const onLoaded = async () => {
      const now = await fetchCatalogue(page.signal);
      fill(menu, ...menuOf(now, opened));
      return now;
    };
    const entry = entries.find((each) => keyOf(each) === opened);
    let content;
    if (entry) content = entryPage(page, entry);
    else if (opened && opened !== "load") content = emptyState("It is not there", `The database has no ${opened.replace(":", " ")}. It may have been removed.`);
    else if (mayWrite() && (opened || entries.length === 0)) content = loadPage(page, { isFirst: entries.length === 0, onLoaded });
    else content = overview(page, entries);
    fill(page.root, h("div", { className: "split" },
      h("aside", { className: "sidebar" }, mayWrite() && h("div", { className: "stack sidebar-head" }, loadLink), menu), content));
    menu.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    if (mayWrite()) page.onKey("l", () => loadLink.click());
  },
};

/** @param {Entry} entry */
function keyOf({ kind, name }) {
  return `${kind}:${name}`;
}

/** @param {Entry} entry */
function addressOfEntry(entry) {
  return addressOf("data", { open: keyOf(entry) });
}

/**
 * @param {Entry[]} entries
 * @param {string | null} opened
 */
function menuOf(entries, opened) {
  const groups = Object.entries(KINDS).flatMap(([kind, title]) => {
    const links = entries.filter((entry) => entry.kind === kind).map((entry) => menuLink(addressOfEntry(entry), keyOf(entry) === opened, entry.name));
    return links.length > 0 ? [h("h3", {}, title), ...links] : [];
  });
  return [menuLink(addressOf("data"), !opened, "Everything"), ...groups];
}

/**
 * @param {Page} page
 * @param {Entry[]} entries
 */
function overview(page, entries) {
  page.showAFL(["list('arrays')", "list('views')", "list('streams')"]);
  if (entries.length === 0) return emptyState("The database is empty", "Your account may only read, so somebody with the role write must load the first files.");
  const kinds = Object.keys(KINDS);
  /** @param {Entry} entry */
  const sizeOf = (entry) => entry.bytes ?? (entry.status?.state_bytes ? Number(entry.status.state_bytes) : undefined);
  /** @param {{name: string}[]} columns */
  const names = (columns) => columns.map(({ name }) => name).filter((name) => !name.startsWith("$")).join(", ");
  const table = grid({
    label: "Everything in the database",
    columns: [
      { name: "Name" },
      { name: "Kind" },
      { name: "Cells", numeric: true, width: 130, render: (n) => (n === undefined ? "" : count(n)) },
      { name: "Size", numeric: true, width: 100, render: (n) => (n === undefined ? "" : bytes(n)) },
      { name: "Dimensions", width: 220 },
      { name: "Attributes", width: 300 },
    ],
    rows: entries.toSorted((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind)).map((entry) => [
      h("a", { href: addressOfEntry(entry) }, entry.name), entry.kind, entry.cells, sizeOf(entry), names(entry.dimensions), names(entry.attributes),
    ]),
  });
  /** @param {string} kind */
  const ofKind = (kind) => entries.filter((entry) => entry.kind === kind);
  /** @param {string} kind @param {string} thing */
  const cellsIn = (kind, thing) => h("span", { className: "muted" }, counted(ofKind(kind).reduce((sum, { cells }) => sum + (cells ?? 0), 0), thing));
  return h("div", { className: "stack padded grow" }, h("h1", {}, "Everything"),
    h("div", { className: "figures" },
      figure("Datasets", count(ofKind("dataset").length), cellsIn("dataset", "region")),
      figure("Arrays", count(ofKind("array").length), cellsIn("array", "cell")),
      figure("Continuous views", count(ofKind("view").length), h("span", { className: "muted" }, counted(ofKind("stream").length, "stream")))),
    h("div", { className: "card fill" }, table));
}
