// Giving up, waiting and taking turns, for work that outlasts the event that began it.

/** @param {unknown} error */
export function isAbort(error) {
  return error instanceof DOMException && error.name === "AbortError";
}

/**
 * Returns a source of signals of which only the newest is live, so that a slow reply cannot overwrite a later one.
 * @param {AbortSignal} parent
 */
export function latest(parent) {
  let controller = new AbortController();
  return () => {
    controller.abort();
    controller = new AbortController();
    return AbortSignal.any([parent, controller.signal]);
  };
}

/**
 * Resolves after a time, or as soon as the signal is aborted.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", end);
  });
}

/**
 * Returns a function that starts the work. Calls during the work make it run once more, so the last call is never lost.
 * @param {() => Promise<void>} work
 */
export function oneAtATime(work) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      isRunning = false;
    }
  };
}
