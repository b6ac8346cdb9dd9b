// What the words in the samples' filter mean.

/** @import { Sample } from "../lib/catalogue.js" */

const TERM = /(?:("[^"]*"|[^\s"=<>!]+)\s*(<=|>=|!=|=|<|>)\s*)?("[^"]*"?|[^\s"]+)/g;

/** @type {Record<string, (a: number, b: number) => boolean>} */
const COMPARISONS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };

/**
 * Returns a test that holds if all terms do. A term is a word that any value may contain, or a comparison such as
 * tissue=liver or age>=40. Double quotes keep spaces, and case does not matter. As in AFL's samples, a comparison
 * holds if it does for any of a name's values. Several terms with = for one name are alternatives.
 * @param {string} text
 * @param {string[]} names Those of the metadata.
 * @returns {(sample: Sample) => boolean}
 */
export function sampleFilter(text, names) {
  /** @param {string} word */
  const plain = (word) => word.replaceAll('"', "").toLowerCase();
  /** @param {RegExpExecArray} term */
  const testOf = ([, written, operator, operand]) => {
    const wanted = plain(operand);
    /** @type {(sample: Sample) => string[]} */
    const valuesOf = operator
      ? ({ metadata }) => meant.flatMap((name) => metadata[name] ?? [])
      : ({ name, metadata }) => [name, ...Object.values(metadata).flat()];
    const meant = operator ? names.filter((name) => name.toLowerCase() === plain(written)) : [];
    return (/** @type {Sample} */ sample) => valuesOf(sample).some((value) => holds(value.toLowerCase(), operator, wanted));
  };
  const groups = Map.groupBy(text.matchAll(TERM), ([, written, operator], place) => (operator === "=" ? plain(written) : place));
  const alternatives = [...groups.values()].map((terms) => terms.map(testOf));
  return (sample) => alternatives.every((tests) => tests.some((test) => test(sample)));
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
