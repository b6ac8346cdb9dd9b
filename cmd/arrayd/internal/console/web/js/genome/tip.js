// The tooltip that follows the pointer over the tracks, and the line that marks its position in all of them.

import { h } from "../lib/dom.js";

export class Tip {
  #text = h("div", { className: "genome-tip" });
  #line = h("div", { className: "genome-guide" });
  element = h("div", { hidden: true, ariaHidden: "true" }, this.#line, this.#text);

  /**
   * @param {PointerEvent} event
   * @param {string[]} lines empty ones are left out
   */
  show({ clientX, clientY, buttons }, lines) {
    const gap = 14;
    this.element.hidden = buttons !== 0;
    this.#text.replaceChildren(...lines.filter(Boolean).map((line) => h("div", {}, line)));
    const { width, height } = this.#text.getBoundingClientRect();
    this.#text.style.left = `${clientX + gap + width < innerWidth ? clientX + gap : clientX - gap - width}px`;
    this.#text.style.top = `${Math.min(clientY + gap, innerHeight - height)}px`;
    this.#line.style.left = `${clientX - (this.#line.offsetParent?.getBoundingClientRect().left ?? 0)}px`;
  }

  hide() {
    this.element.hidden = true;
  }
}
