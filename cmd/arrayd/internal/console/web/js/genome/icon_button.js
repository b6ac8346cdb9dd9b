import { h, icon } from "../lib/dom.js";

/** @param {string} label @param {string} path @param {() => void} onclick */
export const iconButton = (label, path, onclick) =>
  h("button", { type: "button", className: "genome-icon", ariaLabel: label, title: label, onclick }, icon(path));
