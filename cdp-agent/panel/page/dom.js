// Text reaches the document through these alone, and always as text.

/**
 * The element that a selector finds, which must be there.
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, within = document) {
  const element = within.querySelector(selector);
  if (!element) throw new Error(`the page has no ${selector}`);
  return /** @type {T} */ (element);
}

/**
 * Text that is the same is left alone, so that a screen reader does not say it again.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Makes a list show `items`. The element of an item that stays is kept, and with it the focus.
 * @template T
 * @param {HTMLElement} list
 * @param {string} template The selector of the template for one item.
 * @param {T[]} items
 * @param {(item: T, index: number) => string | number} keyOf
 * @param {(element: HTMLElement, item: T) => void} fill
 */
export function showList(list, template, items, keyOf, fill) {
  const keys = items.map((item, index) => String(keyOf(item, index)));
  const kept = new Map(
    [...list.children].map((child) => [child.getAttribute('data-key') ?? '', /** @type {HTMLElement} */ (child)]),
  );
  for (const [key, element] of kept) if (!keys.includes(key)) element.remove();

  /** @type {HTMLTemplateElement} */
  const { content } = find(template);
  const blank = find('li', content);
  items.forEach((item, index) => {
    const element = kept.get(keys[index]) ?? document.importNode(blank, true);
    element.dataset.key = keys[index];
    fill(element, item);
    if (list.children[index] !== element) list.insertBefore(element, list.children[index] ?? null);
  });
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}
