// A text field with colours, suggestions and a mark for an error. It is a real textarea, so undoing,
// input methods and screen readers work as they do anywhere.

import { colouredToken, highlight, tokenize } from "../lib/afl.js";
import { fill, h } from "../lib/dom.js";

/** @import { Suggestion, Vocabulary } from "./vocabulary.js" */

export class Editor {
  #vocabulary;
  #onTopic;
  #field;
  #copy = h("pre", { ariaHidden: "true" });
  #list = h("div", { className: "suggestions", id: "suggestions", role: "listbox", ariaLabel: "Suggestions", hidden: true });
  /** @type {Suggestion[]} */
  #suggestions = [];
  #prefix = "";
  #active = 0;

  /**
   * @param {Vocabulary} vocabulary
   * @param {{text: string, onChange: () => void, onTopic: (name: string) => void}} options
   */
  constructor(vocabulary, { text, onChange, onTopic }) {
    this.#vocabulary = vocabulary;
    this.#onTopic = onTopic;
    this.#field = h("textarea", {
      value: text, ariaLabel: "Query", ariaAutoComplete: "list", placeholder: "Type AFL or SQL", spellcheck: false, autocapitalize: "none",
      oninput: (event) => {
        this.markError();
        const isTyping = event instanceof InputEvent && event.inputType === "insertText" && /^\w$/.test(event.data ?? "");
        if (isTyping) this.#suggest(false);
        else this.#dismiss();
        onChange();
      },
      onkeydown: (event) => this.#handleKey(event),
      onkeyup: () => this.tellTopic(),
      onclick: () => this.#dismiss(),
      onblur: () => this.#dismiss(),
    });
    this.#field.setAttribute("aria-controls", this.#list.id);
    this.element = h("div", { className: "editor" }, this.#copy, this.#field, this.#list);
    this.markError();
  }

  get text() {
    return this.#field.value;
  }

  focus() {
    this.#field.focus();
  }

  /**
   * Colours the text, and marks the token at a position, which counts characters from 1 as the server does.
   * @param {number} [position]
   */
  markError(position) {
    const { text } = this;
    // The last line must have something on it, or the copy would be shorter than the field.
    if (!position) return fill(this.#copy, ...highlight(text), " ");
    const at = [...text].slice(0, position - 1).join("").length;
    const { start, text: faulty } = tokenize(text).find((token) => at < token.start + token.text.length) ?? { start: text.length, text: " " };
    const mark = h("mark", {}, faulty);
    fill(this.#copy, ...tokenize(text.slice(0, start)).map(colouredToken), mark, ...highlight(text.slice(start + faulty.length)), " ");
    mark.scrollIntoView({ block: "nearest" });
    this.#field.setSelectionRange(at, at);
  }

  tellTopic() {
    const suggested = this.#suggestions[this.#active]?.name ?? "";
    this.#onTopic(this.#vocabulary.helpFor(suggested).length > 0 ? suggested : this.#vocabulary.topicAt(this.text, this.#field.selectionStart));
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const { key, ctrlKey, metaKey } = event;
    const count = this.#suggestions.length;
    if (key === " " && ctrlKey) this.#suggest(true);
    else if (key === "Escape" && count === 0) this.#field.blur(); // so that single keys are shortcuts again
    else if (count === 0 || event.isComposing) return;
    else if (key === "ArrowDown" || key === "ArrowUp") this.#activate((this.#active + (key === "ArrowUp" ? count - 1 : 1)) % count);
    else if ((key === "Enter" || key === "Tab") && !ctrlKey && !metaKey) this.#accept(this.#active);
    else return void (["Escape", "Enter", "ArrowLeft", "ArrowRight", "Home", "End"].includes(key) && this.#dismiss());
    event.preventDefault();
  }

  /** @param {boolean} wasAsked */
  #suggest(wasAsked) {
    const caret = this.#field.selectionStart;
    const { prefix, suggestions } = this.#vocabulary.complete(this.text, caret);
    // After a whole word, Enter should start a new line.
    if (suggestions.length === 0 || (!wasAsked && suggestions.some(({ name }) => name === prefix))) return this.#dismiss();
    [this.#prefix, this.#suggestions] = [prefix, suggestions];
    fill(this.#list, ...suggestions.map(({ name, kind }, i) => h("div", {
      className: "row", role: "option", id: `suggestion-${i}`,
      onmousedown: (event) => {
        event.preventDefault(); // which keeps the focus in the field
        this.#accept(i);
      },
    }, h("span", { className: "mono grow clipped" }, name), h("span", { className: "muted" }, kind))));
    const { left, bottom } = this.#placeOf(caret - prefix.length);
    this.#list.hidden = false;
    Object.assign(this.#list.style, { left: `${Math.min(left - 13, innerWidth - this.#list.offsetWidth - 8)}px`, top: `${bottom + 4}px` });
    this.#activate(0);
  }

  /** @param {number} index */
  #activate(index) {
    this.#active = index;
    [...this.#list.children].forEach((option, i) => (option.ariaSelected = String(i === index)));
    this.#field.setAttribute("aria-activedescendant", `suggestion-${index}`);
    this.tellTopic();
  }

  /** @param {number} index */
  #accept(index) {
    const { name, kind } = this.#suggestions[index];
    const caret = this.#field.selectionStart;
    const opens = ["operator", "function", "aggregate"].includes(kind) && this.text[caret] !== "(";
    this.#field.setSelectionRange(caret - this.#prefix.length, caret);
    document.execCommand("insertText", false, opens ? `${name}(` : name); // the only way to insert that can be undone
    this.#dismiss();
  }

  #dismiss() {
    this.#suggestions = [];
    this.#list.hidden = true;
    this.#field.removeAttribute("aria-activedescendant");
    this.tellTopic();
  }

  /**
   * Returns where a character is on the screen. A textarea cannot tell, but the copy can.
   * @param {number} offset
   */
  #placeOf(offset) {
    const walker = document.createTreeWalker(this.#copy, NodeFilter.SHOW_TEXT);
    for (let node; (node = /** @type {Text | null} */ (walker.nextNode())); offset -= node.length) {
      if (offset >= node.length) continue;
      const range = new Range();
      range.setStart(node, offset);
      range.setEnd(node, offset + 1);
      return range.getBoundingClientRect();
    }
    return this.#copy.getBoundingClientRect();
  }
}
