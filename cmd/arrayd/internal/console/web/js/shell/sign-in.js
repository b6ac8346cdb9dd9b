// What is shown to somebody whom the server does not know.

import { reopen } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { signIn } from "../lib/session.js";
import { errorBox, field } from "../lib/widgets.js";
import { brand } from "./frame.js";

/** @param {string} needs Either "password" or "token". */
export function signInPage(needs) {
  const user = h("input", { required: true, autocomplete: "username", autocapitalize: "none" });
  const secret = h("input", { required: true, type: "password", autocomplete: needs === "token" ? "off" : "current-password" });
  const outcome = h("div", { className: "stack" });
  const questions = needs === "token"
    ? [
      h("p", { className: "muted" }, "This console is private. Open the address that arrayd printed when it started, or paste it here."),
      field("Address or token", secret),
    ]
    : [field("User", user), field("Password", secret)];
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await signIn(needs === "token" ? { token: secret.value.trim().replace(/^.*token=/, "") } : { user: user.value, password: secret.value });
      reopen();
    } catch (error) {
      fill(outcome, errorBox(error));
      secret.select();
    }
  }
  return h("form", { className: "sign-in card stack", onsubmit }, brand(), ...questions, outcome, h("button", { className: "primary" }, "Sign in"));
}
