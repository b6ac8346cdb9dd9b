// What the shell and a screen expect of each other.

/**
 * Values for an address. Null, undefined and "" remove a parameter, and a list repeats it.
 * @typedef {Record<string, string | number | string[] | null | undefined>} Params
 */

/**
 * One visit to a screen. Going back, following a link or editing the address ends it and begins another.
 * @typedef {object} Page
 * @property {HTMLElement} root The column that fills the window below the top bar.
 * @property {URLSearchParams} params Those of the address, kept current.
 * @property {AbortSignal} signal Aborted when the visit ends.
 * @property {(params: Params, options?: {push?: boolean}) => void} remember Changes the address within this visit.
 * @property {(afl: string | string[]) => void} showAFL Says which statements are behind what is shown.
 * @property {(key: string, action: (event: KeyboardEvent) => void) => void} onKey Handles a key, except in a field.
 */

/**
 * @typedef {object} Screen
 * @property {string} name Its part of the address.
 * @property {string} title
 * @property {string} icon A stroked path in a box of 24 by 24.
 * @property {[string, string][]} [keys] Its keys and what they do.
 * @property {(page: Page) => void | Promise<void>} open It must not write, since anybody can send the user an address.
 */

export {};
