// The top bar, and the drawer that shows the AFL behind a screen.

import { addressOf, change, formatAddress, go, reopen } from "../lib/address.js";
import { codeBlock } from "../lib/afl.js";
import { fill, h, icon } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { selectionIn } from "../lib/selection.js";
import { session, signOut } from "../lib/session.js";
import { toggleTheme } from "../lib/theme.js";
import { button, CLOSE_ICON, iconButton } from "../lib/widgets.js";
import { onKey, showKeys } from "./keys.js";

/** @import { Screen } from "../lib/screen.js" */

const AFL_ICON = "M8 7l-5 5 5 5M16 7l5 5-5 5";
const THEME_ICON = "M20 14.5A8.5 8.5 0 0 1 9.5 4a8.5 8.5 0 1 0 10.5 10.5z";
const KEYS_ICON = "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14h8";

export function brand() {
  return h("div", { className: "brand" }, h("img", { src: "icon.svg", alt: "" }), h("span", {}, "arrayd"));
}

export class Frame {
  #links;
  #bar;
  #selection = h("span", { className: "chip", role: "group", ariaLabel: "Selection" });
  #account = h("span", { className: "row" });
  #root = h("main");
  #drawer = h("section", { className: "afl-drawer stack", ariaLabel: "The AFL behind this screen", hidden: true });
  #aflButton = h("button", { className: "quiet", title: "Show the AFL behind this screen", ariaExpanded: "false" }, icon(AFL_ICON), "AFL");
  /** @type {string[]} */
  #statements = [];
  /** @type {Screen | undefined} */
  #current;
  /**
   * Each screen's link leads back to where the user left it.
   * @type {Map<Screen, string>}
   */
  #lastParams = new Map();

  /** @param {Screen[]} screens */
  constructor(screens) {
    this.#links = new Map(screens.map((screen) => [screen, h("a", {}, icon(screen.icon), screen.title)]));
    const listKeys = () => showKeys(screens, this.#current);
    this.#aflButton.onclick = () => this.#openDrawer(this.#drawer.hidden);
    this.#bar = h("header", { className: "top-bar", hidden: true },
      brand(), h("nav", { ariaLabel: "Screens" }, ...this.#links.values()), this.#selection, this.#aflButton,
      iconButton(THEME_ICON, "Switch between light and dark", toggleTheme), iconButton(KEYS_ICON, "Keys", listKeys), this.#account);
    document.body.append(this.#bar, this.#root, this.#drawer);
    [...this.#links.values()].forEach((link, i) => onKey(String(i + 1), () => link.click()));
    onKey("a", () => this.#aflButton.click());
    onKey("t", toggleTheme);
    onKey("?", listKeys);
  }

  /** Returns an empty place for a screen. What the screen before it still does to its own is not seen. */
  newRoot() {
    const root = h("main", { tabIndex: -1 });
    const hadFocus = this.#root.contains(document.activeElement);
    this.#root.replaceWith(root);
    this.#root = root;
    if (hadFocus) root.focus();
    this.showAFL([]);
    return root;
  }

  hide() {
    this.#bar.hidden = true;
    this.#openDrawer(false);
    document.title = "Sign in · arrayd";
  }

  /**
   * @param {Screen | undefined} screen
   * @param {URLSearchParams} params
   */
  show(screen, params) {
    this.#bar.hidden = false;
    this.#current = screen;
    document.title = screen ? `${screen.title} · arrayd` : "arrayd";
    fill(this.#account, ...(session.account ? [
      h("span", { className: "muted", title: `Role: ${session.role}` }, session.user),
      button("Sign out", () => signOut().then(reopen, reopen)),
    ] : []));
    this.showAddress(screen, params);
  }

  /**
   * @param {Screen | undefined} current
   * @param {URLSearchParams} params
   */
  showAddress(current, params) {
    if (current) this.#lastParams.set(current, params.toString());
    const selection = { dataset: params.get("dataset"), samples: params.get("samples") };
    for (const [screen, link] of this.#links) {
      link.href = formatAddress(screen.name, change(new URLSearchParams(this.#lastParams.get(screen)), selection));
      link.ariaCurrent = screen === current ? "page" : null;
    }
    const { dataset, sids } = selectionIn(params);
    const selectAll = () => go(current?.name ?? "", { ...Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)])), samples: null });
    this.#selection.hidden = !dataset;
    fill(this.#selection,
      h("a", { className: "clipped", href: addressOf("data", { open: `dataset:${dataset}` }), title: "Choose samples" },
        `${dataset} · ${sids ? counted(sids.length, "sample") : "all samples"}`),
      sids && iconButton(CLOSE_ICON, "Use all samples", selectAll));
  }

  /** @param {string[]} statements */
  showAFL(statements) {
    const distinct = [...new Set(statements)].filter(Boolean);
    if (distinct.join("\n") === this.#statements.join("\n")) return;
    this.#statements = distinct;
    this.#fillDrawer();
  }

  /** @param {boolean} isOpen */
  #openDrawer(isOpen) {
    this.#drawer.hidden = !isOpen;
    this.#aflButton.ariaExpanded = String(isOpen);
    this.#fillDrawer();
  }

  #fillDrawer() {
    if (this.#drawer.hidden) return;
    const rows = this.#statements.map((afl) => h("div", { className: "row" },
      h("div", { className: "grow" }, codeBlock(afl)),
      h("a", { className: "button", href: addressOf("query", { q: afl }) }, "Open in Query")));
    fill(this.#drawer, h("h3", {}, "The AFL behind this screen"), ...rows, rows.length === 0 && h("p", { className: "muted" }, "Nothing has been asked yet."));
  }
}
