/* exported present */

/**
 * What an expression gave, as text of at most `max` characters and one more.
 * @this {unknown} @param {number} max
 */
async function present(max) {
  const value = await (typeof this === 'function' ? this() : this);
  /** @type {unknown[]} */
  const ancestors = [];
  let budget = max;

  /** @this {unknown} @param {string} key @param {any} item */
  function replace(key, item) {
    if ((budget -= 1 + (typeof item === 'string' ? item.length : 0) + (Array.isArray(this) ? 0 : key.length)) < -max) return undefined;
    if (typeof item === 'bigint' || typeof item === 'function' || item instanceof RegExp || item instanceof Error) return String(item);
    if (typeof item !== 'object' || item === null) return item;
    if (item instanceof Node) return item instanceof Element ? item.outerHTML.slice(0, 200) : item.nodeName;

    ancestors.length = ancestors.indexOf(this) + 1;
    if (ancestors.includes(item)) return '[circular]';
    const shown = !Array.isArray(item) && Symbol.iterator in item ? Array.from(item).slice(0, max) : item;
    ancestors.push(item, shown);
    return shown;
  }

  return (typeof value === 'string' ? value : String(JSON.stringify(value, replace))).slice(0, max + 1);
}
