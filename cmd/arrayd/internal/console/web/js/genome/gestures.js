// Turns a mouse, a finger and a wheel into pans and zooms.

import { clamp } from "../lib/clamp.js";
import { positionAt, spanOf } from "./locus.js";

/** @import { Browser } from "./browser.js" */

/**
 * Tells a drag from a click. Places are in pixels from the element's top left.
 * @param {HTMLElement} element
 * @param {object} on
 * @param {() => void} [on.start]
 * @param {(start: number, x: number) => void} on.move
 * @param {(start: number, x: number) => void} [on.end]
 * @param {(x: number, y: number) => void} [on.click]
 */
export function onDrag(element, on) {
  const tremor = 3;
  element.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    const { left, top } = element.getBoundingClientRect();
    const start = down.clientX - left;
    const released = new AbortController();
    let isDrag = false;
    let x = start;
    /**
     * @param {"pointermove" | "pointerup" | "lostpointercapture"} type
     * @param {(event: PointerEvent) => void} listener
     */
    const listen = (type, listener) => element.addEventListener(type, listener, { signal: released.signal });
    element.setPointerCapture(down.pointerId);
    on.start?.();
    listen("pointermove", (event) => {
      x = event.clientX - left;
      isDrag ||= Math.abs(x - start) > tremor;
      if (isDrag) on.move(start, x);
    });
    listen("pointerup", () => isDrag || on.click?.(start, down.clientY - top));
    listen("lostpointercapture", () => {
      released.abort();
      if (isDrag) on.end?.(start, x);
    });
  });
}

/**
 * Lets the user drag a track's canvas, zoom on it and click it. A plain wheel is left to scroll through the tracks.
 * @param {HTMLElement} canvas
 * @param {Browser} browser
 * @param {(x: number, y: number) => void} click
 */
export function addGestures(canvas, browser, click) {
  let grabbed = browser.view;
  onDrag(canvas, {
    start: () => (grabbed = browser.view),
    move: (start, x) => browser.move(positionAt(grabbed, start - x), spanOf(grabbed), { isFleeting: true }),
    click,
  });
  canvas.addEventListener("dblclick", (event) => browser.zoom(event.shiftKey ? 2 : 1 / 2, event.offsetX / browser.view.pixels));
  canvas.addEventListener(
    "wheel",
    (event) => {
      const { view } = browser;
      // A pinch on a touchpad arrives as a wheel with Ctrl.
      if (event.ctrlKey || event.metaKey) {
        browser.zoom(2 ** clamp(event.deltaY / 60, -0.5, 0.5), event.offsetX / view.pixels, { isFleeting: true });
      } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        browser.move(positionAt(view, event.deltaX || event.deltaY), spanOf(view), { isFleeting: true });
      } else {
        return;
      }
      event.preventDefault();
    },
    { passive: false },
  );
}
