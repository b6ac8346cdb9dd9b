// The names that can be typed, and what the server's manual says of them.

import { isSQL, KEYWORDS, quoteName, tokenize } from "../lib/afl.js";
import { records } from "../lib/api.js";
import { fetchCatalogue } from "../lib/catalogue.js";

/** @import { Entry } from "../lib/catalogue.js" */

/** @typedef {{name: string, kind: string, signature: string, meaning: string, example: string}} Help */
/** @typedef {{name: string, kind: string}} Suggestion */

const MOST_SUGGESTIONS = 9;

export class Vocabulary {
  /** @type {Help[]} */
  #manual = [];
  /** @type {Entry[]} */
  entries = [];

  /** @param {AbortSignal} signal */
  async fetch(signal) {
    [this.#manual, this.entries] = await Promise.all([/** @type {Promise<Help[]>} */ (records("help()", signal)), fetchCatalogue(signal, { sizes: true })]);
  }

  /** @param {string} name */
  helpFor(name) {
    return this.#manual.filter((help) => help.name === name.toLowerCase());
  }

  /**
   * Returns the name at the caret if it has help, or else that of the innermost call around the caret that has.
   * @param {string} text
   * @param {number} caret
   */
  topicAt(text, caret) {
    const tokens = tokenize(text).filter(({ start }) => start <= caret);
    const calls = [];
    for (const [i, token] of tokens.entries()) {
      if (token.text === "(") calls.push(tokens[i - 1]?.text ?? "");
      else if (token.text === ")" && token.start < caret) calls.pop();
    }
    const last = tokens.at(-1);
    if (last?.kind === "call") calls.push(last.text);
    return calls.findLast((name) => this.helpFor(name).length > 0) ?? "";
  }

  /**
   * Returns the word that ends at the caret, and what it can become.
   * @param {string} text
   * @param {number} caret
   * @returns {{prefix: string, suggestions: Suggestion[]}}
   */
  complete(text, caret) {
    const last = tokenize(text.slice(0, caret)).at(-1);
    if (last && ["string", "comment", "number"].includes(last.kind)) return { prefix: "", suggestions: [] };
    const prefix = /\w*$/.exec(last?.text ?? "")?.[0] ?? "";
    const wanted = prefix.toLowerCase();
    const candidates = this.#candidates(text, text.slice(0, caret - prefix.length));
    const starting = candidates.filter(({ name }) => name.toLowerCase().startsWith(wanted));
    const containing = candidates.filter(({ name }) => wanted.length > 2 && name.toLowerCase().includes(wanted));
    const ranked = [...starting, ...containing].filter(({ name }, i, all) => all.findIndex((other) => other.name === name) === i);
    return { prefix, suggestions: ranked.slice(0, MOST_SUGGESTIONS) };
  }

  /**
   * Returns the names that make sense after some text, the likeliest first.
   * @param {string} whole
   * @param {string} before
   * @returns {Suggestion[]}
   */
  #candidates(whole, before) {
    const inSQL = isSQL(whole);
    const arrays = this.entries.flatMap((entry) => (entry.kind === "dataset"
      ? [{ ...entry, name: `${entry.name}_RD`, kind: "regions" }, { name: `${entry.name}_MD`, kind: "metadata", dimensions: [], attributes: [] }]
      : [{ ...entry, kind: String(entry.kind) }]));
    const mentioned = new Set(tokenize(whole).map(({ text }) => text.toLowerCase()));
    const columns = arrays.filter(({ name }) => mentioned.has(quoteName(name).toLowerCase())).flatMap(({ dimensions, attributes }) => [
      ...attributes.map(({ name, type }) => ({ name: quoteName(name), kind: type })),
      ...dimensions.map(({ name }) => ({ name: quoteName(name), kind: "dimension" })),
    ]);
    const names = arrays.map(({ name, kind }) => ({ name: quoteName(name), kind }));
    const calls = this.#manual.filter(({ name }) => /^\w+$/.test(name));
    const operators = calls.filter(({ kind }) => kind === "operator");
    const keywords = [...KEYWORDS].map((name) => ({ name, kind: "keyword" }));
    if (/\b(from|join|into)\s+$/i.test(before)) return names;
    if (inSQL) return [...columns, ...keywords, ...names, ...calls.filter((call) => !operators.includes(call))];
    if (/(^|;)\s*$/.test(before)) return [...operators, ...names, ...keywords];
    const opened = /(\w+)\(\s*$/.exec(before)?.[1];
    if (opened && this.helpFor(opened).every(({ kind }) => kind === "operator")) return [...names, ...operators];
    return [...columns, ...names, ...calls, ...keywords];
  }
}
