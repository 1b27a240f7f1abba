import js from '@eslint/js';
import globals from 'globals';

// Paths are from the repository's root.
export default [
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { globals: globals.browser } },
  { files: ['tests/**/*.js'], languageOptions: { globals: globals.node } },
];
