// Opens the screen that the address names, once it is known who is asking.

import { change, currentAddress, formatAddress, reopen } from "../lib/address.js";
import { ApiError, TOKEN_KEY } from "../lib/api.js";
import { isAbort, latest } from "../lib/async.js";
import { fill, h } from "../lib/dom.js";
import { refreshSession, session, signIn } from "../lib/session.js";
import { startTheme } from "../lib/theme.js";
import { emptyState, errorBox } from "../lib/widgets.js";
import { Frame } from "./frame.js";
import { onKey } from "./keys.js";
import { signInPage } from "./sign-in.js";

/** @import { Page, Screen } from "../lib/screen.js" */

/** @param {Screen[]} screens The first is the one to start at. */
export function startRouter(screens) {
  startTheme();
  const frame = new Frame(screens);
  const nextVisit = latest(new AbortController().signal);
  const route = () => visit(screens, frame, nextVisit());
  addEventListener("hashchange", route);
  addEventListener("unauthorized", () => {
    if (!session.user) return;
    session.user = "";
    route();
  });
  // Signing in or out in one tab does so in all.
  addEventListener("storage", ({ key }) => {
    if (key !== TOKEN_KEY) return;
    session.user = "";
    route();
  });
  // A file that misses its target must not replace the page.
  for (const type of ["dragover", "drop"]) {
    addEventListener(type, (event) => event instanceof DragEvent && event.dataTransfer?.types.includes("Files") && event.preventDefault());
  }
  route();
}

/**
 * @param {Screen[]} screens
 * @param {Frame} frame
 * @param {AbortSignal} signal
 */
async function visit(screens, frame, signal) {
  for (const open of document.querySelectorAll("dialog")) open.close();
  const root = frame.newRoot();
  try {
    await identify();
    signal.throwIfAborted();
    const { name, params } = currentAddress();
    const screen = screens.find((each) => each.name === (name || screens[0].name));
    frame.show(screen, params);
    if (screen) await screen.open(newPage(screen, frame, root, params, signal));
    else fill(root, emptyState("There is no such screen", h("a", { href: "#/" }, `Go to ${screens[0].title}`)));
  } catch (error) {
    if (isAbort(error) || signal.aborted) return;
    if (error instanceof ApiError && error.needs) {
      frame.hide();
      fill(root, signInPage(error.needs));
      root.querySelector("input")?.focus();
    } else {
      fill(root, errorBox(error, reopen));
    }
  }
}

/** Takes any token out of the address first, so that the address can be shared. */
async function identify() {
  const { name, params } = currentAddress();
  const token = params.get("token");
  if (token) {
    history.replaceState(null, "", formatAddress(name, change(params, { token: null })));
    // An old address must not lock out somebody who has a newer token.
    await signIn({ token }).catch(() => {});
  }
  if (token || !session.user) await refreshSession();
}

/**
 * @param {Screen} screen
 * @param {Frame} frame
 * @param {HTMLElement} root
 * @param {URLSearchParams} params
 * @param {AbortSignal} signal
 * @returns {Page}
 */
function newPage(screen, frame, root, params, signal) {
  return {
    root,
    params,
    signal,
    remember(changes, { push = false } = {}) {
      if (signal.aborted) return;
      const address = formatAddress(screen.name, change(params, changes));
      if (address !== location.hash) history[push ? "pushState" : "replaceState"](null, "", address);
      frame.showAddress(screen, params);
    },
    showAFL: (afl) => signal.aborted || frame.showAFL([afl].flat()),
    onKey: (key, action) => onKey(key, action, signal),
  };
}
