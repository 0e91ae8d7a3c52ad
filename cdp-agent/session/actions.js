/* exported addActions */

/**
 * Finding elements, and getting them ready for real input. A method that returns {wait: reason} is to be called again.
 * @param {any} kit
 */
function addActions(kit) {
  const SET_BY_SCRIPT = new Map([
    ['color', '#ff8800'],
    ['date', '2030-12-31'],
    ['datetime-local', '2030-12-31T23:59'],
    ['month', '2030-12'],
    ['range', '5, within its range'],
    ['time', '23:59'],
    ['week', '2030-W52'],
  ]);
  const NOT_TEXT = new Set('button checkbox file hidden image radio reset submit'.split(' '));

  // A link with the download attribute begins no load, and this is the one sign of it that comes in time.
  let downloading = false;
  /** @type {any} */ (globalThis).navigation?.addEventListener('navigate', (/** @type {any} */ event) => {
    downloading ||= event.downloadRequest !== null;
  });

  /** @param {Element} element */
  const isVisible = (element) => element.checkVisibility({ visibilityProperty: true }) && element.getClientRects().length > 0;

  /** @param {Element} element */
  function describe(element) {
    const text = kit.tidy(/** @type {any} */ (element).innerText, 60);
    const marks = element.id ? `#${element.id}` : Array.from(element.classList, (name) => `.${name}`).join('');
    return `<${kit.tidy(element.localName + marks, 80)}>${text && ` ${JSON.stringify(text)}`}`;
  }

  /** @returns {(Document | ShadowRoot)[]} */
  function listRoots() {
    const roots = [document];
    for (const root of roots) {
      for (const element of root.querySelectorAll('*')) {
        kit.suspect(element);
        if (kit.shadowOf(element)) roots.push(kit.shadowOf(element));
      }
    }
    return roots;
  }

  /** The innermost elements with this text, those with just this text first. @param {ParentNode} root @param {string} wanted */
  function withText(root, wanted) {
    const textOf = (/** @type {any} */ element) =>
      kit.tidy(element.matches('input[type=submit], input[type=button]') ? element.value : element.textContent, Infinity).toLowerCase();
    /** @param {ParentNode} parent @returns {Element[]} */
    const search = (parent) =>
      Array.from(parent.children).flatMap((child) => {
        const has = !child.matches('script, style, head') && textOf(child).includes(wanted);
        const inner = has || child.querySelector('input') ? search(child) : [];
        return has && !inner.length ? [child] : inner;
      });
    return search(root).sort((a, b) => Number(textOf(b) === wanted) - Number(textOf(a) === wanted));
  }

  /** @param {ParentNode} root @param {string} selector */
  function match(root, selector) {
    if (selector.startsWith('text=')) return withText(root, kit.tidy(selector.slice(5).replace(/^"(.*)"$/, '$1'), Infinity).toLowerCase());
    try {
      return Array.from(root.querySelectorAll(selector));
    } catch {
      return kit.refuse('That selector is not valid CSS. For text, write text=Sign in.');
    }
  }

  /** The first visible match, or else a hidden one and the frames that may have a better one. @param {string} selector */
  function find(selector) {
    const near = match(document, selector).find(isVisible);
    const roots = near ? [] : listRoots();
    const all = roots.flatMap((root) => match(root, selector));
    const visible = near ?? all.find(isVisible);
    const frames = visible ? [] : roots.flatMap((root) => match(root, 'iframe, frame')).filter(isVisible);
    return kit.report({ visible: visible && kit.refOf(visible), hidden: all[0] && kit.refOf(all[0]), frames: frames.map(kit.refOf) });
  }

  /** @param {string} wanted */
  function hasText(wanted) {
    const roots = listRoots();
    const shown = roots.flatMap((root) => Array.from(root.children, (/** @type {any} */ child) => (child.checkVisibility() ? child.innerText : '')));
    const visible = kit.tidy(shown.join(' '), Infinity).includes(kit.tidy(wanted, Infinity));
    const frames = roots.flatMap((root) => match(root, 'iframe, frame')).filter(isVisible);
    return kit.report({ visible: visible ? kit.refOf(document.documentElement) : undefined, frames: frames.map(kit.refOf) });
  }

  /** @param {Element} outer @param {Element | null} inner */
  function holds(outer, inner) {
    for (; inner; inner = kit.parentOf(inner)) if (inner === outer || /** @type {any} */ (inner).control === outer) return true;
    return false;
  }

  /** The innermost element at a point. @param {number} x @param {number} y */
  function hitAt(x, y) {
    let hit = document.elementFromPoint(x, y);
    for (let inner; hit && (inner = kit.shadowOf(hit)?.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
    return hit;
  }

  /** What a click at this point would land on, unless that is the element. @param {Element} element @param {number} x @param {number} y */
  function coverAt(element, x, y) {
    const hit = hitAt(x, y);
    // Text that is slotted into the element is reported as its host.
    const isHost = hit && hit === /** @type {any} */ (element.getRootNode()).host && element.querySelector('slot');
    return holds(element, hit) || isHost ? '' : hit ? `covered by ${describe(hit)}` : 'outside the viewport';
  }

  /** @param {Element} element */
  const isMoving = (element) =>
    document.getAnimations().some(({ effect, playState }) => {
      const moves = /** @type {KeyframeEffect} */ (effect);
      const isFinite = playState === 'running' && moves.getComputedTiming().endTime !== Infinity;
      const shifts = () => moves.getKeyframes().some((frame) => /transform|translate|scale|left|top|right|bottom|margin|width|height/i.test(Object.keys(frame).join()));
      return isFinite && moves.target && holds(moves.target, element) && shifts();
    });

  /** @param {Element} element @returns {{x: number, y: number, cover: string}} */
  function bestPoint(element) {
    const points = Array.from(element.getClientRects(), ({ left, top, right, bottom }) => {
      const [x, y] = [(Math.max(left, 0) + Math.min(right, innerWidth)) / 2, (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2];
      return { x, y, cover: coverAt(element, x, y) };
    });
    return points.find(({ cover }) => !cover) ?? points[0];
  }

  /** What a click on this element would follow. @param {Element | null} element */
  function linkOf(element) {
    kit.refuseChallenge(element);
    while (element && !element.matches('a[href], area[href]')) element = kit.parentOf(element);
    const link = /** @type {HTMLAnchorElement | null} */ (element);
    if (typeof link?.href !== 'string') return undefined;
    return { url: link.href, file: link.hasAttribute('download') ? link.download || link.pathname.split('/').pop() : undefined };
  }

  /** Where to click, in this frame. @param {{ref: number, enabled: boolean}} request */
  function point({ ref, enabled }) {
    const element = kit.element(ref);
    if (!isVisible(element)) return { wait: 'not visible' };
    if (enabled && kit.isDisabled(element)) return { wait: 'disabled' };
    if (isMoving(element)) return { wait: 'moving' };

    let best = bestPoint(element);
    if (best.cover || window !== top) {
      element.scrollIntoView({ block: best.cover ? 'center' : 'nearest', inline: 'nearest', behavior: 'instant' });
      best = bestPoint(element);
    }
    if (best.cover) return { wait: best.cover, covered: true };
    return enabled ? { ...best, link: linkOf(hitAt(best.x, best.y)) } : best;
  }

  /** The browser aims input at other sites' frames by where it last drew them. */
  const drawn = () =>
    new Promise((resolve) => {
      requestAnimationFrame(() => requestAnimationFrame(resolve));
      setTimeout(resolve, 200);
    });

  /** A point of a child frame, in this one. @param {{ref: number, x: number, y: number, link?: object}} request */
  async function lift({ ref, x, y, link }) {
    const frame = kit.element(ref);
    kit.refuseChallenge(frame);
    const place = () => {
      const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
      const scale = box.width / frame.offsetWidth;
      const [left, top] = [frame.clientLeft + parseFloat(style.paddingLeft), frame.clientTop + parseFloat(style.paddingTop)];
      return { x: box.left + (left + x) * scale, y: box.top + (top + y) * scale };
    };
    await drawn();
    const at = place();
    const cover = coverAt(frame, at.x, at.y);
    if (cover) frame.scrollIntoView({ block: 'center', behavior: 'instant' });
    return cover ? { wait: cover, covered: true } : { ...at, link };
  }

  /** @param {number} ref */
  const controlOf = (ref) => kit.element(ref).control ?? kit.element(ref);

  /** @param {Element} element */
  function announceChange(element) {
    for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  }

  /** Selects a field's text, for typing over. A picker, such as a date's, gets its value here. @param {{ref: number, text: string}} request */
  function focus({ ref, text }) {
    const element = controlOf(ref);
    const isField = element.matches('input, textarea') && !NOT_TEXT.has(element.type);
    if (!isField && !element.isContentEditable) kit.refuse(`${describe(element)} takes no text. Click it, or use browser_select.`);
    if (!isVisible(element)) return { wait: 'not visible' };
    if (kit.isDisabled(element) || element.readOnly) return { wait: element.readOnly ? 'read-only' : 'disabled' };

    if (element.maxLength >= 0 && text.length > element.maxLength) {
      kit.refuse(`This field takes at most ${element.maxLength} characters. Nothing was changed.`);
    }

    element.focus();
    if (SET_BY_SCRIPT.has(element.type)) {
      element.value = text;
      if (element.value !== text) kit.refuse(`A field of type ${element.type} takes a value like ${SET_BY_SCRIPT.get(element.type)}.`);
      announceChange(element);
      return { filled: true };
    }
    if (isField) element.select();
    else getSelection()?.selectAllChildren(element);
    // Text for this field must not land in another.
    return element.getRootNode().activeElement?.contains(element) ? {} : { wait: 'not taking the focus' };
  }

  /** @param {{ref: number, values: string[]}} request */
  function select({ ref, values }) {
    const element = controlOf(ref);
    if (element.localName !== 'select') kit.refuse(`${describe(element)} is no <select>. Click it, and then click an option.`);
    if (kit.isDisabled(element)) return { wait: 'disabled' };
    if (values.length !== 1 && !element.multiple) kit.refuse('This list takes exactly one value.');

    const options = Array.from(element.options).filter((option) => !option.disabled);
    const chosen = values.map((value) => options.find((option) => option.value === value) ?? options.find(({ label }) => label.trim() === value));
    if (chosen.includes(undefined)) {
      kit.refuse(`There is no option ${JSON.stringify(values[chosen.indexOf(undefined)])} that can be chosen. It has: ${options.map(({ label }) => label).join(', ')}`);
    }
    for (const option of element.options) option.selected = chosen.includes(option);
    announceChange(element);
    return {};
  }

  /** @param {{ref: number, count: number}} request */
  function fileInput({ ref, count }) {
    const element = controlOf(ref);
    const input = element.type === 'file' ? element : element.querySelector('input[type=file]');
    if (input && count > 1 && !input.multiple) kit.refuse('This field takes one file.');
    return kit.report({ input: input ? kit.refOf(input) : undefined, url: input?.form ? Reflect.get(HTMLFormElement.prototype, 'action', input.form) : origin });
  }

  /** @param {{ref?: number, dx: number, dy: number}} request */
  function scroll({ ref, dx, dy }) {
    const start = ref ? kit.element(ref) : document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    if (ref && !dx && !dy) start.scrollIntoView({ block: 'center', behavior: 'instant' });

    // As with a wheel, the nearest box that can move does.
    for (let box = start; box && (dx || dy); box = kit.parentOf(box)) {
      const before = [box.scrollLeft, box.scrollTop].join();
      if (box !== document.scrollingElement && !/auto|scroll/.test(getComputedStyle(box).overflow)) continue;
      box.scrollBy({ left: dx, top: dy, behavior: 'instant' });
      if (before !== [box.scrollLeft, box.scrollTop].join()) return { x: Math.round(box.scrollLeft), y: Math.round(box.scrollTop) };
    }
    return { x: Math.round(scrollX), y: Math.round(scrollY) };
  }

  /** Called after an action. Whatever the page began in answer to it has been told of by then. */
  function aftermath() {
    const began = downloading;
    downloading = false;
    return { downloading: began };
  }

  /** @param {{x: number, y: number, enabled: boolean}} request */
  const viewport = ({ x, y, enabled }) => ({ width: innerWidth, height: innerHeight, link: enabled ? linkOf(hitAt(x, y)) : undefined });

  /** What the page has stored, for masking. Large values are caches, not tokens. */
  function stored() {
    const [VALUE_MAX, MAX_ITEMS] = [16384, 1000];
    try {
      const items = [localStorage, sessionStorage].flatMap((storage) => Object.entries(storage).slice(0, MAX_ITEMS));
      return { items: items.filter(([, value]) => value.length <= VALUE_MAX).map(([name, value]) => ({ name, value })) };
    } catch {
      return {}; // Its origin may not have any.
    }
  }

  return Object.assign(kit, { find, hasText, point, lift, focus, select, fileInput, scroll, aftermath, viewport, stored });
}
