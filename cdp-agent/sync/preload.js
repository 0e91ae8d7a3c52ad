/* exported preloadSessionStorage */

/**
 * Runs in a new document before any script of its own.
 * @param {string} origin @param {[string, string][]} items
 */
function preloadSessionStorage(origin, items) {
  if (window !== top || location.origin !== origin) return;
  for (const [key, value] of items) if (sessionStorage.getItem(key) === null) sessionStorage.setItem(key, value);
}
