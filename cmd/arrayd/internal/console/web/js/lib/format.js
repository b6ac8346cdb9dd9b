// Numbers as people read them.

/** Compares texts by the numbers in them, so that chr2 comes before chr10. */
export const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** @param {number} n */
export function count(n) {
  return n.toLocaleString("en-US");
}

/**
 * @param {number} n
 * @param {string} thing
 */
export function counted(n, thing) {
  return `${count(n)} ${thing}${n === 1 ? "" : "s"}`;
}

/** @param {number} n */
export function bytes(n) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = Math.floor(Math.log2(Math.max(n, 1)) / 10);
  const scaled = n / 1024 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 10 ? 1 : 0)} ${units[power]}`;
}

/** @param {number} s */
export function seconds(s) {
  if (s < 1) return `${Math.max(Math.round(s * 1000), 1)} ms`;
  if (s < 60) return `${s.toFixed(1)} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min ${Math.floor(s % 60)} s`;
  if (s < 86_400) return `${Math.floor(s / 3600)} h ${Math.floor((s % 3600) / 60)} min`;
  return `${Math.floor(s / 86_400)} d ${Math.floor((s % 86_400) / 3600)} h`;
}

/**
 * Rounds to four significant digits, but keeps all of the whole part.
 * @param {number} x
 */
export function number(x) {
  const size = Math.abs(x);
  return size >= 1000 && size < 1e15 ? count(Math.round(x)) : String(Number(x.toPrecision(4)));
}
