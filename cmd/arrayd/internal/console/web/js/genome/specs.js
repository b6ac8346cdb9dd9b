// The tracks as the address names them.

/**
 * What the user has chosen for a track. What is left out is chosen for them, and a track
 * without a query shows the samples that are selected throughout the console.
 * @typedef {{query?: string, title?: string, display?: string, attribute?: string, colour?: string, label?: string, scale?: string, rows?: string}} Spec
 */

/** A figure takes no more. */
export const MOST_TRACKS = 64;

const FIELDS = ["query", "title", "display", "attribute", "colour", "label", "scale", "rows"];

/**
 * Reads the address's tracks.
 * @param {string} text
 * @returns {Spec[] | null} null if the text is not what JSON.stringify makes of specs
 */
export function parseSpecs(text) {
  /** @param {unknown} spec */
  const isSpec = (spec) => spec instanceof Object && Object.entries(spec).every(([name, value]) => FIELDS.includes(name) && typeof value === "string");
  try {
    const specs = JSON.parse(text);
    return Array.isArray(specs) && specs.length <= MOST_TRACKS && specs.every(isSpec) ? specs : null;
  } catch {
    return null;
  }
}
