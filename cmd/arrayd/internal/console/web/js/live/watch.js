// Following views, through restarts of the server and breaks in the network.

import { ApiError, events } from "../lib/api.js";
import { pause } from "../lib/async.js";

/** The server sends a line at least every five seconds, so a longer silence means that the connection is dead. */
const SILENCE_MILLISECONDS = 15_000;
const RETRY_MILLISECONDS = 1000;
/** A view that has been dropped may be made again, but looking for it starts every subscription afresh. */
const RETRY_VIEW_MILLISECONDS = 5000;

/**
 * @typedef {object} Watcher
 * @property {(view: string) => void} onChange It is also called for every view after each connection.
 * @property {(view: string, error: ApiError) => void} onEnd
 * @property {(isLive: boolean) => void} onConnection
 */

/**
 * @param {string[]} views
 * @param {Watcher} watcher
 * @param {AbortSignal} signal
 */
export async function watch(views, watcher, signal) {
  while (!signal.aborted) {
    // A browser has six connections for all its tabs, so a tab that is not seen gives its own back.
    const wasGivenUp = document.hidden || (await follow(views, watcher, signal));
    if (!wasGivenUp) watcher.onConnection(false);
    await pause(wasGivenUp ? RETRY_MILLISECONDS / 4 : RETRY_MILLISECONDS, signal);
  }
}

/**
 * Follows one connection to its end, and reports whether this side gave it up on purpose.
 * @param {string[]} views
 * @param {Watcher} watcher
 * @param {AbortSignal} parent
 */
async function follow(views, watcher, parent) {
  const [onPurpose, silence] = [new AbortController(), new AbortController()];
  const signal = AbortSignal.any([parent, onPurpose.signal, silence.signal]);
  const awaitLine = () => setTimeout(() => silence.abort(), SILENCE_MILLISECONDS);
  let timer = awaitLine();
  document.addEventListener("visibilitychange", () => onPurpose.abort(), { signal });
  try {
    for await (const { changed, ended = {} } of events("/api/watch", { views }, signal)) {
      clearTimeout(timer);
      timer = awaitLine();
      watcher.onConnection(true);
      for (const view of changed) watcher.onChange(view);
      for (const [view, failure] of Object.entries(ended)) {
        watcher.onEnd(view, new ApiError(failure, 200));
        setTimeout(() => onPurpose.abort(), RETRY_VIEW_MILLISECONDS);
      }
    }
  } catch {
    // Whatever broke the connection, the remedy is to connect again.
  }
  clearTimeout(timer);
  silence.abort();
  return onPurpose.signal.aborted;
}
