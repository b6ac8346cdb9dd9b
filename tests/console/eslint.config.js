// ESLint runs from the repository's top folder, since it checks nothing above where it runs.

import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["tests/clients/**"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
