// The Live screen. The address names a saved "dashboard", or else one "view" and how to "show" it.

import { addressOf, go } from "../lib/address.js";
import { codeBlock } from "../lib/afl.js";
import { fetchCatalogue } from "../lib/catalogue.js";
import { fill, h, icon } from "../lib/dom.js";
import { fetchSaved, removeSaved, save } from "../lib/saved.js";
import { mayWrite } from "../lib/session.js";
import { button, CLOSE_ICON, emptyState, field, formDialog, iconButton, menuLink, select, spinner, toast, toastError } from "../lib/widgets.js";
import { tileDialog, WAYS_TO_SHOW } from "./pin.js";
import { queryOf, tile } from "./tile.js";
import { watch } from "./watch.js";

/** @import { Entry } from "../lib/catalogue.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Page, Screen } from "../lib/screen.js" */
/** @import { TileSpec } from "./tile.js" */

/** @typedef {{name: string, tiles: TileSpec[]}} Dashboard */

const PIN_ICON = "M12 5v14M5 12h14";
const EARLIER_ICON = "M15 6l-6 6 6 6";
const CHANGE_ICON = "M4 7h16M4 17h16M9 4v6M15 14v6";
/** It must not exceed the number of views that the server watches for one request. */
const MOST_TILES = 32;
const EXAMPLE = `create stream events <kind:string>;
create continuous view event_counts as
  grouped_aggregate(events, count(*) as n, kind);
insert into events values ('a'), ('b'), ('a')`;

/** @type {Screen} */
export const liveScreen = {
  name: "live",
  title: "Live",
  icon: "M3 12h4l3-8 4 16 3-8h4",
  async open(page) {
    page.root.append(spinner("Reading the dashboards"));
    const [entries, dashboards] = await Promise.all([fetchCatalogue(page.signal), fetchDashboards(page.signal)]);
    const views = entries.filter(({ kind }) => kind === "view");
    if (!page.params.has("view") && !page.params.has("dashboard")) {
      page.remember(dashboards.length > 0 ? { dashboard: dashboards[0].name } : { view: views[0]?.name });
    }
    const [view, name] = [page.params.get("view"), page.params.get("dashboard")];
    const dashboard = dashboards.find((each) => each.name === name);
    /** @param {TileSpec} spec */
    const askToPin = (spec) => tileDialog({ verb: "Pin", views, spec, dashboards: dashboards.map((each) => each.name) }, pin);
    let content;
    if (view) content = viewPage(page, view, askToPin);
    else if (dashboard) content = dashboardPage(page, dashboard, views);
    else if (name) content = emptyState("It is not there", `There is no dashboard "${name}". It may have been removed.`);
    else content = firstSteps();
    const menu = h("nav", { className: "menu", ariaLabel: "Dashboards and views" },
      h("h3", {}, "Dashboards"), ...dashboards.map((each) => menuLink(addressOf("live", { dashboard: each.name }), !view && each === dashboard, each.name)),
      dashboards.length === 0 && h("p", { className: "muted" }, "Pin a view to start one."),
      h("h3", {}, "Views"), ...views.map((each) => menuLink(addressOf("live", { view: each.name }), each.name === view, each.name)),
      views.length === 0 && h("p", { className: "muted" }, "None yet."));
    fill(page.root, h("div", { className: "split" }, h("aside", { className: "sidebar" }, menu), content));
  },
};

/**
 * @param {AbortSignal} [signal]
 * @returns {Promise<Dashboard[]>}
 */
async function fetchDashboards(signal) {
  return (await fetchSaved("dashboard", signal)).map(({ name, body }) => ({
    name, tiles: [body?.tiles].flat().filter((spec) => typeof spec?.view === "string").slice(0, MOST_TILES),
  }));
}

/** @param {string} name */
async function fetchTiles(name) {
  return (await fetchDashboards()).find((dashboard) => dashboard.name === name)?.tiles;
}

/**
 * Saves a change to a dashboard as it is shown. It may have been on the screen for days, and what others have done since must not be undone.
 * @param {Dashboard} shown
 * @param {TileSpec[]} changed
 */
async function changeDashboard({ name, tiles }, changed) {
  if (JSON.stringify(await fetchTiles(name)) === JSON.stringify(tiles)) return saveDashboard(name, changed);
  go("live", { dashboard: name });
  toast("The dashboard had been changed elsewhere, and is now shown as it is. Make your change again.");
}

/**
 * Saves a dashboard and shows it.
 * @param {string} name
 * @param {TileSpec[]} tiles
 */
async function saveDashboard(name, tiles) {
  await save("dashboard", name, { tiles });
  go("live", { dashboard: name });
}

/**
 * @param {TileSpec} spec
 * @param {string} name
 */
async function pin(spec, name) {
  // It is read again, since a colleague may have pinned something meanwhile.
  const tiles = (await fetchTiles(name)) ?? [];
  if (tiles.length >= MOST_TILES) throw new Error(`A dashboard has room for ${MOST_TILES} views. Start another.`);
  await saveDashboard(name, [...tiles, spec]);
}

function firstSteps() {
  return emptyState("There is nothing to watch yet",
    "A continuous view is a query whose result the server keeps current, as files are loaded or as rows arrive in a stream. This makes one:",
    codeBlock(EXAMPLE), h("a", { className: "button primary", href: addressOf("query", { q: EXAMPLE, run: "no" }) }, "Open in Query"));
}

/**
 * @param {Page} page
 * @param {string} view
 * @param {(spec: TileSpec) => void} askToPin
 */
function viewPage(page, view, askToPin) {
  const spec = { view, show: (page.params.get("show") ?? "table").replace("chart", "") };
  return board(page, view, [spec], () => [], [
    field("Show as", select(WAYS_TO_SHOW, spec.show, (show) => go("live", { view, show: show || "chart" }))),
    mayWrite() && button([icon(PIN_ICON), "Pin to a dashboard"], () => askToPin(spec), { primary: true }),
  ]);
}

/**
 * @param {Page} page
 * @param {Dashboard} dashboard
 * @param {Entry[]} views
 */
function dashboardPage(page, { name, tiles }, views) {
  if (!mayWrite()) return board(page, name, tiles, () => [], []);
  /** @param {TileSpec[]} changed */
  const store = (changed) => changeDashboard({ name, tiles }, changed).catch(toastError);
  /** @param {number} i */
  const controlsOf = (i) => [
    i > 0 && iconButton(EARLIER_ICON, "Move earlier", () => store(tiles.with(i - 1, tiles[i]).with(i, tiles[i - 1]))),
    iconButton(CHANGE_ICON, "Change", () => tileDialog({ verb: "Change", views, spec: tiles[i] }, (spec) => changeDashboard({ name, tiles }, tiles.with(i, spec)))),
    iconButton(CLOSE_ICON, "Unpin", () => store(tiles.toSpliced(i, 1))),
  ];
  const remove = () => formDialog("Remove the dashboard", "Remove", [h("p", {}, `"${name}" will be gone for everybody. Its views stay.`)],
    () => removeSaved("dashboard", name).then(() => go("live")));
  const add = () => tileDialog({ verb: "Pin", views, spec: { view: "", show: "table" } }, (spec) => pin(spec, name));
  return board(page, name, tiles, controlsOf, [
    button("Remove", remove), views.length > 0 && button([icon(PIN_ICON), "Pin a view"], add, { primary: true }),
  ]);
}

/**
 * Returns tiles that stay current until the user leaves.
 * @param {Page} page
 * @param {string} title
 * @param {TileSpec[]} specs
 * @param {(index: number) => Child[]} controlsOf
 * @param {Child[]} actions
 */
function board(page, title, specs, controlsOf, actions) {
  const tiles = specs.map((spec, i) => tile(spec, page.signal, controlsOf(i)));
  const connection = h("span", { className: "connection", role: "status" }, "Connecting");
  const area = h("div", { className: "tiles padded" }, ...tiles.map(({ element }) => element));
  /** @param {string} view */
  const tilesOf = (view) => tiles.filter((each) => each.view === view);
  watch(specs.map(({ view }) => view), {
    onChange: (view) => tilesOf(view).forEach((each) => each.refresh()),
    onEnd: (view, error) => tilesOf(view).forEach((each) => each.fail(error)),
    onConnection(isLive) {
      const text = isLive ? "Live" : "The server does not answer. Trying again…";
      if (connection.textContent !== text) connection.textContent = text;
      connection.classList.toggle("is-live", isLive);
      area.classList.toggle("is-stale", !isLive);
    },
  }, page.signal);
  page.showAFL(specs.map(queryOf));
  return h("div", { className: "fill" },
    h("header", { className: "toolbar" }, h("h1", {}, title), connection, h("span", { className: "grow" }), ...actions),
    tiles.length > 0 ? area : emptyState("Nothing is pinned", "Pin a view, and it will stay current here."));
}
