// Small parts that every screen uses.

import { ApiError } from "./api.js";
import { isAbort, latest } from "./async.js";
import { fill, h, icon } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @import { Page } from "./screen.js" */

export const CLOSE_ICON = "M6 6l12 12M18 6L6 18";

/**
 * @param {Child | Child[]} label
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {{primary?: boolean, danger?: boolean, title?: string}} [options]
 */
export function button(label, onclick, { primary, danger, title } = {}) {
  const className = primary ? "primary" : danger ? "danger" : undefined;
  return h("button", { type: "button", className, title, onclick }, ...[label].flat());
}

/**
 * @param {string} path
 * @param {string} title
 * @param {(event: MouseEvent) => unknown} onclick
 */
export function iconButton(path, title, onclick) {
  return h("button", { type: "button", className: "quiet", title, ariaLabel: title, onclick }, icon(path));
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  if (control instanceof HTMLSelectElement) control.ariaLabel ??= label; // or else its name would include its options
  return h("label", { className: "field" }, h("span", {}, label), control);
}

/**
 * @param {(string | [string, string])[]} options Each is a value, or a value and its label.
 * @param {string} value
 * @param {(value: string) => unknown} [onchange]
 */
export function select(options, value, onchange) {
  const element = h("select", { onchange: () => onchange?.(element.value) });
  for (const option of options) {
    const [own, label] = typeof option === "string" ? [option, option] : option;
    element.append(h("option", { value: own, selected: own === value }, label));
  }
  return element;
}

/**
 * Returns a row of tabs. The arrow keys move between them.
 * @param {[string, string][]} choices Each is a value and its label.
 * @param {string} value
 * @param {(value: string) => unknown} onchange
 */
export function tabs(choices, value, onchange) {
  const buttons = choices.map(([own, label], i) => h("button", {
    type: "button",
    role: "tab",
    onclick() {
      mark(own);
      onchange(own);
    },
    onkeydown({ key }) {
      const next = key === "ArrowRight" ? buttons[i + 1] : key === "ArrowLeft" ? buttons[i - 1] : undefined;
      next?.focus();
      next?.click();
    },
  }, label));
  /** @param {string} chosen */
  function mark(chosen) {
    choices.forEach(([own], i) => Object.assign(buttons[i], { ariaSelected: String(own === chosen), tabIndex: own === chosen ? 0 : -1 }));
  }
  mark(value);
  return h("div", { className: "tabs", role: "tablist" }, ...buttons);
}

/**
 * @typedef {object} Tab
 * @property {string} name
 * @property {string} label
 * @property {(signal: AbortSignal) => Promise<Child | Child[]>} show The signal is aborted when another tab is chosen.
 */

/**
 * Returns a bar of tabs, and the panel that shows the chosen one. The choice is the address's "tab".
 * @param {Page} page
 * @param {AbortSignal} signal
 * @param {Tab[]} choices
 * @param {...Child} extras They go at the end of the bar.
 */
export function tabbed(page, signal, choices, ...extras) {
  const panel = h("div", { className: "fill", role: "tabpanel" });
  const nextSignal = latest(signal);
  /** @param {string | null} name */
  const show = (name) => {
    const tab = choices.find((each) => each.name === name) ?? choices[0];
    panel.ariaLabel = tab.label;
    showWhile(panel, "Asking the server", () => tab.show(nextSignal()));
    return tab.name;
  };
  const bar = tabs(choices.map(({ name, label }) => [name, label]), show(page.params.get("tab")), (name) => {
    page.remember({ tab: name === choices[0].name ? null : name });
    show(name);
  });
  return [h("div", { className: "tab-bar" }, bar, h("span", { className: "grow" }), ...extras), panel];
}

/**
 * @param {string} href
 * @param {boolean} isCurrent
 * @param {string} label
 */
export function menuLink(href, isCurrent, label) {
  return h("a", { href, title: label, ariaCurrent: isCurrent ? "page" : null }, h("span", { className: "clipped" }, label));
}

/**
 * Returns a card with one large number.
 * @param {string} label
 * @param {string} value
 * @param {...Child} more
 */
export function figure(label, value, ...more) {
  return h("div", { className: "figure card", role: "group", ariaLabel: label }, h("span", { className: "muted" }, label), h("strong", {}, value), ...more);
}

/**
 * @param {string} title
 * @param {...Child} explanation
 */
export function emptyState(title, ...explanation) {
  const paragraphs = explanation.map((part) => (typeof part === "string" ? h("p", {}, part) : part));
  return h("div", { className: "empty-state" }, h("h2", {}, title), ...paragraphs);
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {unknown} error
 * @param {() => unknown} [retry]
 */
export function errorBox(error, retry) {
  const explanations = error instanceof ApiError ? [error.detail, error.hint] : [];
  return h("div", { className: "message error", role: "alert" },
    h("strong", {}, messageOf(error)),
    ...explanations.map((text) => (text ? h("p", {}, text) : null)),
    retry && button("Try again", retry));
}

/** @param {string[]} texts */
export function noticeList(texts) {
  return h("div", { className: "message notices", role: "status", hidden: texts.length === 0 }, ...texts.map((text) => h("p", {}, text)));
}

/** @param {string} text */
export function spinner(text) {
  return h("div", { className: "spinner", role: "status" }, text);
}

/** @param {string} label */
export function progressBar(label) {
  const bar = h("progress", { ariaLabel: label });
  const caption = h("span", { className: "muted" }, label);
  return {
    element: h("div", { className: "progress" }, bar, caption),
    /**
     * @param {number | null} fraction It is null if the whole is not known.
     * @param {string} [text]
     */
    set(fraction, text = label) {
      if (fraction === null) bar.removeAttribute("value");
      else bar.value = fraction;
      caption.textContent = text;
    },
  };
}

/**
 * Shows a spinner in a container, and then what the work returns or why it failed. A later call for the container wins.
 * @param {HTMLElement} container
 * @param {string} text
 * @param {() => Promise<Child | Child[]>} work
 */
export async function showWhile(container, text, work) {
  const waiting = spinner(text);
  fill(container, waiting);
  const outcome = await work().catch((error) => (isAbort(error) ? null : errorBox(error, () => showWhile(container, text, work))));
  if (waiting.parentNode === container) fill(container, ...[outcome].flat());
}

const toasts = h("div", { className: "toasts", role: "status" });

/** @param {string} text */
export function toast(text) {
  const message = toasts.appendChild(h("p", {}, text));
  document.body.append(toasts);
  setTimeout(() => message.remove(), 3000 + 30 * text.length);
}

/**
 * Tells of a failure that has no place of its own on the screen. Work that was given up has not failed.
 * @param {unknown} error
 */
export function toastError(error) {
  if (!isAbort(error)) toast(messageOf(error));
}

/**
 * Opens a modal dialog, which is removed when it closes.
 * @param {string} title
 * @param {...Child} children
 */
export function dialog(title, ...children) {
  const body = h("div", { className: "stack padded" }, ...children);
  /** @type {HTMLDialogElement} */
  const element = h("dialog", { ariaLabel: title },
    h("header", { className: "row" }, h("h2", { className: "grow clipped" }, title), iconButton(CLOSE_ICON, "Close", () => element.close())),
    body);
  element.addEventListener("close", () => element.remove());
  document.body.appendChild(element).showModal();
  /** @type {HTMLElement | null} */ (body.querySelector("input, select"))?.focus();
  return element;
}

/**
 * Opens a dialog that closes once its work has succeeded, and shows the error otherwise. Closing it aborts the work.
 * @param {string} title
 * @param {string} verb The label of the button that starts the work.
 * @param {Child[]} children
 * @param {(signal: AbortSignal) => Promise<unknown>} work
 */
export function formDialog(title, verb, children, work) {
  const closing = new AbortController();
  const outcome = h("div", { className: "stack", hidden: true });
  const submit = h("button", { className: "primary" }, verb);
  const element = dialog(title, h("form", {
    className: "stack",
    async onsubmit(event) {
      event.preventDefault();
      submit.disabled = outcome.hidden = true;
      try {
        await work(closing.signal);
        element.close();
      } catch (error) {
        fill(outcome, errorBox(error));
        submit.disabled = outcome.hidden = false;
      }
    },
  }, ...children, outcome, h("div", { className: "row actions" }, button("Cancel", () => element.close()), submit)));
  element.addEventListener("close", () => closing.abort());
}
