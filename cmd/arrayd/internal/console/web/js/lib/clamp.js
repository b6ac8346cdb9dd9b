/**
 * Returns the number between two bounds that is nearest to a value. If the bounds cross, the least wins.
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(Math.min(value, most), least);
}
