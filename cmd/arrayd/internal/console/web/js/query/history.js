// The statements that the user has run. They are kept in the browser, apart for each account.

import { session } from "../lib/session.js";

const MOST_KEPT = 100;
const LONGEST_KEPT = 10_000;

const key = () => `arrayd.history.${session.user}`;

/** @returns {string[]} The newest comes first. */
export function pastStatements() {
  return JSON.parse(localStorage.getItem(key()) ?? "[]");
}

/**
 * Reports whether a statement must stay out of the history and the address.
 * @param {string} text
 */
export function isSecret(text) {
  return /\bpassword\b/i.test(text);
}

/** @param {string} text */
export function addToHistory(text) {
  if (isSecret(text) || text.length > LONGEST_KEPT) return;
  localStorage.setItem(key(), JSON.stringify([...new Set([text, ...pastStatements()])].slice(0, MOST_KEPT)));
}

export function clearHistory() {
  localStorage.removeItem(key());
}
