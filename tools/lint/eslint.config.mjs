import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  // These are joined into one function's body, and share their top-level names.
  { files: ["**/page/*.js", "**/bench/**/*.js"], languageOptions: { sourceType: "script" } },
  { files: ["report/web/*.js"], languageOptions: { globals: { uPlot: "readonly", cytoscape: "readonly" } } },
];
