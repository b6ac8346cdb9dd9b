// Writing and colouring AFL and SQL. Only the server parses them.

import { h } from "./dom.js";

const RESERVED = /^(and|or|not|null|in|let|fn|select|where|emptytag|true|false|inf|nan)$/i;

export const KEYWORDS = new Set(
  `all alter analyze and array as asc between by case continuous create cross delete desc distinct drop else end except exists explain false
  from full group having in inner insert intersect into is join left like limit not null offset on or order outer over partition right select set
  stream table then true union update using values view when where with`.split(/\s+/),
);

/** @param {string} name */
export function quoteName(name) {
  return /^[A-Za-z_]\w*$/.test(name) && !RESERVED.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

/** @param {string} text */
export function quoteString(text) {
  return `'${text.replaceAll("\\", "\\\\").replaceAll("'", "''").replaceAll("\n", "\\n")}'`;
}

/**
 * Guesses the language from the first word, which is enough for colours and suggestions.
 * @param {string} text
 */
export function isSQL(text) {
  return /^(\s|\(|--.*\n)*(select|with|values|table|explain(?=\s+\w))\b/i.test(text);
}

/**
 * @typedef {object} Token
 * @property {string} kind One of comment, string, number, call, keyword, name, space and symbol.
 * @property {string} text
 * @property {number} start
 */

const TOKEN = new RegExp(
  [
    /(?<comment>--.*|\/\*[^]*?(?:\*\/|$))/,
    /(?<string>'(?:[^'\\]|\\[^]?|'')*'?)/,
    /(?<number>\d+\.?\d*(?:[eE][-+]?\d+)?)/,
    /(?<name>[A-Za-z_$][\w$]*|"[^"]*"?)/,
    /(?<space>\s+)/,
    /(?<symbol>[^])/,
  ].map((pattern) => pattern.source).join("|"),
  "gu",
);

/**
 * Cuts any text into tokens, which together are all of it.
 * @param {string} text
 * @returns {Token[]}
 */
export function tokenize(text) {
  const inSQL = isSQL(text);
  return Array.from(text.matchAll(TOKEN), (match) => {
    let kind = Object.entries(match.groups ?? {}).find(([, found]) => found !== undefined)?.[0] ?? "symbol";
    const word = match[0].toLowerCase();
    const isCoordinate = !inSQL && (word === "left" || word === "right");
    if (kind === "name" && text[match.index + word.length] === "(") kind = "call";
    else if (kind === "name" && KEYWORDS.has(word) && !isCoordinate) kind = "keyword";
    return { kind, text: match[0], start: match.index };
  });
}

/** @param {Token} token */
export function colouredToken({ kind, text }) {
  return h("span", { className: `token-${kind}` }, text);
}

/**
 * @param {string} text
 * @returns {Node[]}
 */
export function highlight(text) {
  const MOST_COLOURED = 20_000;
  return [...tokenize(text.slice(0, MOST_COLOURED)).map(colouredToken), new Text(text.slice(MOST_COLOURED))];
}

/** @param {string} text */
export function codeBlock(text) {
  return h("pre", { className: "code" }, ...highlight(text));
}
