import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";

// This also covers the projects in tests/packages, when run from the root of the repository.
export default [
  { ignores: ["**/lib"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["**/jest/**"], languageOptions: { globals: globals.jest } },
  ...ts.configs.recommendedTypeChecked.map((config) => ({ ...config, files: ["**/src/*.{ts,mts}"] })),
  { files: ["**/src/*.{ts,mts}"], languageOptions: { parserOptions: { projectService: true } } },
];
