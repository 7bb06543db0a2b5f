import js from "@eslint/js";

export default [
  { ignores: ["vendor"] },
  js.configs.recommended,
  // The page's scripts share one scope, and tsc checks the names across them.
  { rules: { "no-undef": "off" } },
  { files: ["*.js"], languageOptions: { sourceType: "script" } },
];
