// Loads, searches and downloads run the code of arrayd's commands, whose messages name flags. A form has fields in their place.

import { ApiError } from "./api.js";

/** A flag, or else a value in double quotes, which is the user's own text and must stay as it is. */
const FLAG_OR_QUOTED = /"(?:[^"\\]|\\.)*"|(?<=^|[\s(])--([a-z]+(?:-[a-z]+)*)(?=[\s,;)]|[.:](?:\s|$)|$)/g;

/** The labels of a form's fields and choices, by the flags that they stand for. */
export class FieldLabels {
  #labels;

  /** @param {Record<string, string>} labels */
  constructor(labels) {
    this.#labels = new Map(Object.entries(labels));
  }

  /**
   * Puts labels in the place of flags. A flag that has no field stays.
   * @param {string} text
   */
  reword(text) {
    return text.replace(FLAG_OR_QUOTED, (whole, flag) => (this.#labels.has(flag) ? `“${this.#labels.get(flag)}”` : whole));
  }

  /**
   * Returns an error whose texts are reworded.
   * @param {unknown} error
   */
  rewordError(error) {
    if (!(error instanceof ApiError)) return error;
    const [message, detail, hint] = [error.message, error.detail, error.hint].map((text) => this.reword(text ?? ""));
    return new ApiError({ ...error, message, detail, hint }, error.status, this.rewordAll(error.notices));
  }

  /** @param {string[]} notices */
  rewordAll(notices) {
    return notices.map((text) => this.reword(text));
  }
}

/**
 * Returns the flags that a text names.
 * @param {string} text
 */
export function flagsIn(text) {
  return [...text.matchAll(FLAG_OR_QUOTED)].flatMap(([, flag]) => flag ?? []);
}
