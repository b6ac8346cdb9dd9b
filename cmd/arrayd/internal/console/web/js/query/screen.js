// The Query screen. The address's "q" is the editor's text, which is run on opening unless "run" is "no".
// Opening only ever asks /api/query, which cannot write. A statement that writes needs the user to press Run.

import { codeBlock, highlight } from "../lib/afl.js";
import { ApiError, execute, query, records } from "../lib/api.js";
import { isAbort, latest, pause } from "../lib/async.js";
import { fill, h, icon } from "../lib/dom.js";
import { counted, seconds } from "../lib/format.js";
import { PAGE_ROWS } from "../lib/pager.js";
import { mayWrite } from "../lib/session.js";
import { button, emptyState, errorBox, noticeList, spinner } from "../lib/widgets.js";
import { Editor } from "./editor.js";
import { examples } from "./examples.js";
import { addToHistory, isSecret } from "./history.js";
import { library } from "./library.js";
import { planView, resultView } from "./results.js";
import { Vocabulary } from "./vocabulary.js";

/** @import { Page, Screen } from "../lib/screen.js" */

const RUN_ICON = "M7 4l13 8-13 8z";
/** The SQLSTATE with which /api/query refuses whatever is not one query. */
const NOT_A_QUERY = "25006";
const CONTROL = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl";

/** @type {Screen} */
export const queryScreen = {
  name: "query",
  title: "Query",
  icon: "M4 6l6 6-6 6M13 18h7",
  keys: [
    [`${CONTROL} Enter`, "Run"], ["Escape", "Cancel a running statement, or leave the editor"], ["Ctrl Space", "Suggest names"],
    [`${CONTROL} S`, "Save"], ["/", "Go to the editor"],
  ],
  open: (page) => new QueryScreen(page).open(),
};

class QueryScreen {
  #page;
  #editor;
  #library;
  #nextSignal;
  #vocabulary = new Vocabulary();
  #help = h("aside", { className: "help stack", ariaLabel: "Help" });
  #outcome = h("section", { className: "fill", ariaLabel: "Outcome" });
  #cancelButton = button("Cancel", () => this.#cancel(), { danger: true });
  /** @type {string | undefined} */
  #topic;
  #draftTimer = 0;
  #isWriting = false;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    this.#nextSignal = latest(page.signal);
    this.#library = library(page);
    this.#editor = new Editor(this.#vocabulary, {
      text: page.params.get("q") ?? "",
      onChange: () => {
        clearTimeout(this.#draftTimer);
        this.#draftTimer = setTimeout(() => this.#remember({ run: "no" }), 300);
      },
      onTopic: (name) => this.#showHelp(name),
    });
  }

  async open() {
    const page = this.#page;
    this.#cancelButton.hidden = true;
    const toolbar = h("div", { className: "toolbar" },
      button([icon(RUN_ICON), "Run"], () => this.#runTyped(), { primary: true }), button("Explain", () => this.#explain()),
      mayWrite() && button("Save", () => this.#save()), this.#cancelButton,
      h("span", { className: "muted grow clipped" }, `${CONTROL}+Enter runs`));
    page.root.append(h("div", { className: "split" }, this.#library.element, h("div", { className: "fill" },
      h("div", { className: "workbench" }, h("div", { className: "fill" }, this.#editor.element, toolbar), this.#help), this.#outcome)));
    addEventListener("keydown", (event) => this.#handleKey(event), { signal: page.signal });
    page.onKey("/", () => this.#editor.focus());
    this.#showHelp("");
    const text = this.#editor.text.trim();
    const runs = text !== "" && page.params.get("run") !== "no";
    if (runs) this.#run(false);
    else this.#editor.focus();
    await this.#learnNames();
    if (!this.#outcome.hasChildNodes()) fill(this.#outcome, text ? emptyState("Not run yet", "Press Run when you are ready.") : examples(page, this.#vocabulary.entries));
  }

  async #learnNames() {
    await this.#vocabulary.fetch(this.#page.signal).catch(() => {}); // running a query will show why, and typing works without
    this.#editor.tellTopic();
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const hasControl = event.ctrlKey || event.metaKey;
    if (document.querySelector("dialog")) return;
    if (hasControl && event.key === "Enter") this.#runTyped();
    else if (hasControl && event.key === "s" && mayWrite()) this.#save();
    else if (event.key === "Escape" && !this.#cancelButton.hidden) this.#cancel();
    else return;
    event.preventDefault();
  }

  /**
   * @param {Record<string, string | null>} params
   * @param {boolean} [push]
   */
  #remember(params, push) {
    clearTimeout(this.#draftTimer);
    this.#page.remember({ q: isSecret(this.#editor.text) ? null : this.#editor.text, ...params }, { push });
  }

  #save() {
    if (this.#editor.text.trim()) this.#library.askToSave(this.#editor.text);
  }

  #runTyped() {
    const text = this.#editor.text.trim();
    // A second press would cancel the write and start it again, and the first may have been committed.
    if (!text || this.#isWriting) return;
    this.#remember({ run: null, row: null });
    addToHistory(text);
    this.#library.showHistory();
    this.#run(true);
  }

  #explain() {
    const text = this.#editor.text.trim().replace(/;$/, "");
    if (!text || this.#isWriting) return;
    this.#cancelButton.hidden = true;
    fill(this.#outcome, ...planView(this.#page, this.#nextSignal(), text));
  }

  #cancel() {
    this.#nextSignal(); // giving the request up cancels its statement
    this.#page.remember({ run: "no" }); // or coming back to this screen would start it again
    this.#cancelButton.hidden = true;
    fill(this.#outcome, emptyState("Cancelled", this.#isWriting && "A statement that had already finished stays done. The one that was running stores nothing."));
    this.#editor.focus();
  }

  /** @param {boolean} wasAsked Whether the user pressed Run, and did not just open an address. */
  async #run(wasAsked) {
    const [page, text, signal] = [this.#page, this.#editor.text, this.#nextSignal()];
    const waiting = spinner("Running");
    fill(this.#outcome, waiting);
    showProgress(waiting, text, signal);
    this.#editor.markError();
    this.#cancelButton.hidden = false;
    try {
      const result = await query(text, { limit: PAGE_ROWS, signal }).catch((error) => (wasAsked && error.code === NOT_A_QUERY ? this.#write(text, signal) : Promise.reject(error)));
      page.showAFL(isSecret(text) ? [] : result.query);
      const view = await resultView(page, signal, result);
      signal.throwIfAborted();
      fill(this.#outcome, ...view);
    } catch (error) {
      if (!isAbort(error)) this.#showError(error, text, wasAsked);
    }
    if (!signal.aborted) this.#cancelButton.hidden = true;
  }

  /**
   * @param {string} text
   * @param {AbortSignal} signal
   */
  async #write(text, signal) {
    this.#isWriting = true;
    this.#page.remember({ run: "no" });
    try {
      return await execute(text, { limit: PAGE_ROWS, signal });
    } finally {
      this.#isWriting = false;
      this.#learnNames();
    }
  }

  /**
   * @param {unknown} error
   * @param {string} text
   * @param {boolean} wasAsked
   */
  #showError(error, text, wasAsked) {
    const failure = error instanceof ApiError ? error : undefined;
    if (failure?.code === NOT_A_QUERY && !wasAsked) {
      fill(this.#outcome, noticeList(["This may change the database, so opening its address did not run it. Read it, and press Run if you mean it."]));
      return;
    }
    fill(this.#outcome, errorBox(error));
    if (failure?.position && text === this.#editor.text) {
      this.#editor.markError(failure.position);
      if (wasAsked) this.#editor.focus();
    }
  }

  /** @param {string} topic */
  #showHelp(topic) {
    if (topic === this.#topic) return;
    this.#topic = topic;
    const entries = this.#vocabulary.helpFor(topic).flatMap(({ signature, meaning, example }) => [
      h("pre", {}, ...highlight(signature)), h("p", {}, meaning), codeBlock(example.replaceAll("; ", ";\n")),
    ]);
    fill(this.#help, h("h3", {}, "Help"), ...entries,
      entries.length === 0 && h("p", { className: "muted" }, "The operator or function at the cursor is explained here. Ctrl+Space suggests names."));
  }
}

/**
 * Keeps a spinner's text current for as long as it is shown.
 * @param {HTMLElement} waiting
 * @param {string} text
 * @param {AbortSignal} signal
 */
async function showProgress(waiting, text, signal) {
  const started = performance.now();
  for (await pause(1000, signal); waiting.isConnected && !signal.aborted; await pause(1000, signal)) {
    const running = await records("list('queries')", signal).catch(() => []); // the count is only a nicety
    const cells = running.findLast((each) => text.includes(each.query_string) && each.cells_processed > 0)?.cells_processed;
    fill(waiting, `Running for ${seconds((performance.now() - started) / 1000)}`, cells && `, ${counted(cells, "cell")} processed`);
  }
}
