import js from "@eslint/js";
import { defineConfig } from "eslint/config";

export default defineConfig({
  files: ["*.js"],
  extends: [js.configs.recommended],
  // build.py concatenates the page's scripts, so they share one global scope.
  languageOptions: { sourceType: "script" },
  rules: {
    // tsc reports undefined names, and it sees the other scripts' declarations.
    "no-undef": "off",
    eqeqeq: "error",
    "no-multi-assign": "error",
    "no-nested-ternary": "error",
    "no-return-assign": ["error", "always"],
    "no-sequences": ["error", { allowInParentheses: false }],
    "no-shadow": "error",
    "no-unused-expressions": "error",
    "no-var": "error",
    "prefer-const": "error",
    // Paths in a pack are untrusted and must never be parsed as HTML.
    "no-restricted-properties": [
      "error",
      { property: "innerHTML" },
      { property: "outerHTML" },
      { property: "insertAdjacentHTML" },
    ],
  },
});
