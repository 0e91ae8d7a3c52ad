import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      'array-callback-return': 'error',
      eqeqeq: 'error',
      'no-eval': 'error',
      'no-implied-eval': 'error',
      'no-new-func': 'error',
      'no-self-compare': 'error',
      'no-throw-literal': 'error',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {
    files: ['cdp-agent/**', 'scripts/demo/**'],
    languageOptions: { globals: globals.browser },
  },
  {
    // The agent evaluates these as classic scripts.
    files: ['cdp-agent/**'],
    ignores: ['cdp-agent/panel/**'],
    languageOptions: { sourceType: 'script' },
  },
  {
    // Tests run in Node, and hand some of their functions to a page.
    files: ['tests/**'],
    languageOptions: { globals: { ...globals.nodeBuiltin, ...globals.browser } },
  },
];
