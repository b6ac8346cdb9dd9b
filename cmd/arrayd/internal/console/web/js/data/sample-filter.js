// What the words in the samples' filter mean.

/** @import { Sample } from "../lib/catalogue.js" */

const TERM = /(?:("[^"]*"|[^\s"=<>!]+)\s*(<=|>=|!=|=|<|>)\s*)?("[^"]*"?|[^\s"]+)/g;

/** @type {Record<string, (a: number, b: number) => boolean>} */
const COMPARISONS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };

/**
 * Returns a test that holds if all terms do. A term is a word that any value may contain, or a comparison such as
 * tissue=liver or age>=40. Double quotes keep spaces, and case does not matter. As in AFL's samples, a comparison
 * holds if it does for any of a name's values.
 * @param {string} text
 * @param {string[]} names Those of the metadata.
 * @returns {(sample: Sample) => boolean}
 */
export function sampleFilter(text, names) {
  /** @param {string} word */
  const plain = (word) => word.replaceAll('"', "").toLowerCase();
  const tests = [...text.matchAll(TERM)].map(([, written, operator, operand]) => {
    const wanted = plain(operand);
    /** @type {(sample: Sample) => string[]} */
    const valuesOf = operator
      ? ({ metadata }) => meant.flatMap((name) => metadata[name] ?? [])
      : ({ name, metadata }) => [name, ...Object.values(metadata).flat()];
    const meant = operator ? names.filter((name) => name.toLowerCase() === plain(written)) : [];
    return (/** @type {Sample} */ sample) => valuesOf(sample).some((value) => holds(value.toLowerCase(), operator, wanted));
  });
  return (sample) => tests.every((test) => test(sample));
}

/**
 * @param {string} value
 * @param {string | undefined} operator
 * @param {string} wanted
 */
function holds(value, operator, wanted) {
  if (!operator) return value.includes(wanted);
  const [a, b] = [value, wanted].map((text) => (text.trim() === "" ? NaN : Number(text)));
  if (operator === "=" || operator === "!=") return (value === wanted || a === b) === (operator === "=");
  return COMPARISONS[operator](a, b);
}
