// The theme follows the system until the user chooses one. The window gets "themechange" when it changes.

import { h } from "./dom.js";

const KEY = "arrayd.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function isDark() {
  const chosen = localStorage.getItem(KEY);
  return chosen ? chosen === "dark" : systemIsDark.matches;
}

export function toggleTheme() {
  const wantsDark = !isDark();
  if (wantsDark === systemIsDark.matches) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, wantsDark ? "dark" : "light");
  applyTheme();
}

export function startTheme() {
  systemIsDark.addEventListener("change", applyTheme);
  applyTheme();
}

function applyTheme() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  dispatchEvent(new Event("themechange"));
}

/**
 * Returns a colour of the style sheet as #rrggbb, for drawing on a canvas.
 * @param {string} variable
 */
export function cssColour(variable) {
  // The variable itself holds both themes' colours, and only its use chooses one.
  const probe = document.body.appendChild(h("span"));
  probe.style.color = `var(${variable})`;
  const channels = getComputedStyle(probe).color.match(/\d+/g) ?? [];
  probe.remove();
  return `#${channels.slice(0, 3).map((channel) => Number(channel).toString(16).padStart(2, "0")).join("")}`;
}
