// Who is using the console.

import { get, post, send, TOKEN_KEY } from "./api.js";

/** What the server last said. The role only spares the user a refusal: the server enforces it. */
export const session = { user: "", role: "", account: false };

export function mayWrite() {
  return session.role !== "read";
}

export async function refreshSession() {
  Object.assign(session, await get("/api/session"));
}

/** @param {{token: string} | {user: string, password: string}} credentials */
export async function signIn(credentials) {
  localStorage.setItem(TOKEN_KEY, (await post("/api/session", credentials)).token);
}

export async function signOut() {
  try {
    await send("/api/session", { method: "DELETE" });
  } finally {
    localStorage.removeItem(TOKEN_KEY);
    session.user = "";
  }
}
