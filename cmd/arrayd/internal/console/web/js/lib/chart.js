// A chart that the server draws, with the code behind the shell's \plot. What is sent follows the pixels, not the data.

import { isUnreachable, postForBlob } from "./api.js";
import { isAbort, latest, oneAtATime } from "./async.js";
import { clamp } from "./clamp.js";
import { fill, h, saveFile } from "./dom.js";
import { isDark } from "./theme.js";
import { button, emptyState, errorBox, spinner, toastError } from "./widgets.js";

/** @typedef {{query: string, kind?: string, x?: string, y?: string, value?: string, upward?: boolean}} ChartRequest */

/** @type {[string, string][]} */
export const CHART_KINDS = [["", "Automatic"], ["line", "Line"], ["bar", "Bar"], ["scatter", "Scatter"], ["heatmap", "Heat map"]];

const NOTHING = "there is nothing to draw: ";

/**
 * Returns a chart that fills its parent. It is drawn once it is in the page, and again when its size or the theme changes.
 * @param {ChartRequest} request
 * @param {AbortSignal} signal
 */
export function chart(request, signal) {
  const element = h("div", { className: "chart" }, spinner("Drawing"));
  const nextSignal = latest(signal);
  let drawing = nextSignal();
  let shownURL = "";
  /**
   * While the server is away, its last picture of the same thing tells more than an error would.
   * @type {ChartRequest | undefined}
   */
  let shownRequest;

  const refresh = oneAtATime(async () => {
    if (!element.isConnected) return;
    /** @param {number} length */
    const within = (length) => clamp(length, 200, 4000);
    const room = { width: within(element.clientWidth), height: within(element.clientHeight), theme: isDark() ? "dark" : "light" };
    element.ariaBusy = "true";
    try {
      const asked = request;
      await show(await postForBlob("/api/chart", { ...asked, ...room }, drawing));
      shownRequest = asked;
    } catch (error) {
      const isEmpty = error instanceof Error && error.message.startsWith(NOTHING);
      if (isEmpty) fill(element, emptyState("Nothing to draw", error.message.slice(NOTHING.length).replace(/^./, (first) => first.toUpperCase()) + "."));
      else if (!isAbort(error) && !(isUnreachable(error) && shownRequest === request)) fill(element, errorBox(error, refresh));
    }
    element.ariaBusy = "false";
  });

  /** @param {Blob} picture */
  async function show(picture) {
    const image = h("img", { src: URL.createObjectURL(picture), alt: `Chart of ${request.query}` });
    await image.decode(); // before the old picture goes, so that nothing flickers
    fill(element, image);
    URL.revokeObjectURL(shownURL);
    shownURL = image.src;
  }

  let resizing = -1;
  const observer = new ResizeObserver(() => {
    clearTimeout(resizing);
    resizing = setTimeout(refresh, resizing < 0 ? 0 : 250); // each drawing runs the query
  });
  observer.observe(element);
  addEventListener("themechange", refresh, { signal });
  signal.addEventListener("abort", () => {
    observer.disconnect();
    URL.revokeObjectURL(shownURL);
  });

  return {
    element,
    refresh,
    /**
     * @param {ChartRequest} changed
     * @param {{interrupt?: boolean}} [options] A slider does not interrupt, or no picture would come until it stopped.
     */
    change(changed, { interrupt = true } = {}) {
      request = changed;
      if (interrupt) drawing = nextSignal();
      return refresh();
    },
    saveButton: () => button("Save SVG", () => postForBlob("/api/chart", request, signal)
      .then((picture) => saveFile(picture, "chart.svg"), toastError)),
  };
}
