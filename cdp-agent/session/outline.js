/* exported addOutline */

/** The frame as lines of text. @param {any} kit */
function addOutline(kit) {
  const LINE_MAX = 2000;
  const MAX_OPTIONS = 50;
  const MAX_INDENT = 20;
  const CONTROLS = 'a[href], button, input, select, textarea, iframe, [role], [onclick]';

  /**
   * It stops soon after `budget` characters. A frame's line is followed by one with a form feed and its element's ref.
   * @param {{budget: number, interactive: boolean, depth: number}} request
   */
  function outline({ budget, interactive, depth: firstDepth }) {
    /** @type {string[]} */
    const lines = [];
    let [size, text] = [0, ''];

    /** @param {number} depth @param {string} line */
    function add(depth, line) {
      lines.push(`${'  '.repeat(interactive ? 0 : Math.min(depth, MAX_INDENT))}- ${line}\n`);
      size += line.length;
    }

    /** @param {number} depth */
    function flush(depth) {
      const whole = text && kit.tidy(text, Infinity);
      text = '';
      for (let at = 0; at < whole.length; at += LINE_MAX) add(depth, `text: ${kit.tidy(whole.slice(at, at + LINE_MAX), LINE_MAX)}`);
    }

    /** @param {Element} element @param {number} depth @param {CSSStyleDeclaration} style */
    function visitChildren(element, depth, style) {
      const showsText = !interactive && style.visibility === 'visible';
      for (const child of kit.childrenOf(element)) {
        if (size > budget) return;
        if (child.nodeType === Node.ELEMENT_NODE) visit(child, depth, style);
        else if (child.nodeType === Node.TEXT_NODE && showsText && !element.matches('details:not([open])')) text += child.data;
      }
    }

    /** @param {any} element @param {string} role @param {number} depth @param {CSSStyleDeclaration} style */
    function visitRole(element, role, depth, style) {
      const name = kit.nameOf(element, role);
      const isControl = kit.isInteractive(role);
      const ref = isControl || role === 'iframe' ? kit.refOf(element) : 0;
      const target = role === 'link' && kit.tidy(element.getAttribute('href'), 80);
      const isLeaf = isControl ? !element.querySelector(CONTROLS) : kit.isNamedByContent(role) && !element.querySelector(CONTROLS);

      if (role === 'img' && !name) return;
      flush(depth);
      if (ref || !interactive) {
        const suffix = `${kit.statesOf(element, role)}${ref ? ` [ref=e${ref}]` : ''}${target && !interactive ? ` ${target}` : ''}`;
        add(depth, `${role}${name && ` ${JSON.stringify(name)}`}${suffix}`);
      }
      if (role === 'iframe') {
        lines.push(`\f${ref} ${depth + 1}\n`);
      } else if (element.localName === 'select') {
        const options = [...element.options];
        for (const { label, disabled } of options.slice(0, MAX_OPTIONS)) {
          add(depth + 1, `option ${JSON.stringify(kit.tidy(label, 80))}${disabled ? ' [disabled]' : ''}`);
        }
        if (options.length > MAX_OPTIONS) add(depth + 1, `text: and ${options.length - MAX_OPTIONS} more`);
      } else if (!isLeaf || (name.endsWith('…') && !element.matches('textarea'))) {
        visitChildren(element, depth + 1, style);
        flush(depth + 1);
      }
    }

    /** @param {Element} element @param {number} depth @param {CSSStyleDeclaration | null} outer */
    function visit(element, depth, outer) {
      const style = getComputedStyle(element);
      const { display } = style;
      if (display !== 'contents' && !element.checkVisibility()) return;

      kit.suspect(element);
      const startsPointer = style.cursor === 'pointer' && outer?.cursor !== 'pointer';
      const role = style.visibility === 'visible' && kit.roleOf(element, startsPointer);
      if (role && role !== 'row') return visitRole(element, role, depth, style);

      const isBlock = !display.startsWith('inline') && display !== 'contents' && display !== 'table-cell';
      if (isBlock) flush(depth);
      else if (!interactive && display !== 'inline') text += display === 'table-cell' && element.previousElementSibling ? ' | ' : ' ';
      if (element.localName === 'br' || element.localName === 'label') text += ' ';
      visitChildren(element, depth, style);
      if (isBlock) flush(depth);
    }

    const root = document.body ?? document.documentElement;
    if (root) visit(root, firstDepth, null);
    flush(firstDepth);
    return kit.report({ text: lines.join(''), url: kit.tidy(location.href, 400), title: kit.tidy(document.title, 200) });
  }

  return Object.assign(kit, { outline });
}
