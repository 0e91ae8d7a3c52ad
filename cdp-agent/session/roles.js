/* exported addRoles */

/**
 * An element's role, name and state, much as assistive technology is told them. The browser's own tree takes a second
 * for a large page, and cannot be had in parts.
 * @param {any} kit
 */
function addRoles(kit) {
  const NAME_MAX = 160;
  const VALUE_MAX = 300;

  /** @type {Record<string, string>} */
  const TAG_ROLES = {
    img: 'img', iframe: 'iframe', frame: 'iframe',
    h1: 'heading', h2: 'heading', h3: 'heading', h4: 'heading', h5: 'heading', h6: 'heading',
    nav: 'navigation', main: 'main', aside: 'complementary', form: 'form', dialog: 'dialog', fieldset: 'group',
    table: 'table', tr: 'row', progress: 'progressbar', canvas: 'canvas', video: 'video',
  };
  /** @type {Record<string, string>} */
  const INPUT_ROLES = {
    button: 'button', submit: 'button', reset: 'button', image: 'button', file: 'fileinput', checkbox: 'checkbox',
    radio: 'radio', range: 'slider', number: 'spinbutton', search: 'searchbox',
  };
  const NAMED_BY_CONTENT = new Set(
    'button link heading checkbox radio switch tab option menuitem menuitemcheckbox menuitemradio treeitem clickable'.split(' '),
  );
  const FIELDS = new Set('textbox searchbox combobox listbox slider spinbutton fileinput'.split(' '));
  const SILENT = new Set('none presentation generic list listitem cell gridcell paragraph rowgroup'.split(' '));

  /** @param {any} element @param {boolean} startsPointer Whether the pointer turns into a hand just here. */
  function roleOf(element, startsPointer) {
    const [given] = element.getAttribute('role')?.match(/[a-z]+/) ?? [];
    const tag = element.localName;
    if (given && !SILENT.has(given)) return given;
    if (tag === 'input') return INPUT_ROLES[element.type] ?? 'textbox';
    if (tag === 'select') return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
    if (tag === 'a' && element.hasAttribute('href')) return 'link';
    if (tag === 'textarea' || (element.isContentEditable && !element.parentElement?.isContentEditable)) return 'textbox';

    if (tag === 'button' || tag === 'summary') return 'button';

    // A label stands in for a control that is styled away.
    const isProxy = tag === 'label' && element.control;
    if (isProxy ? !element.control.checkVisibility() : startsPointer || element.hasAttribute('onclick')) return 'clickable';
    return given || !Object.hasOwn(TAG_ROLES, tag) ? '' : TAG_ROLES[tag];
  }

  /** @param {Node} node @returns {string} */
  function textOf(node) {
    if (!(node instanceof Element)) return node.nodeType === Node.TEXT_NODE ? (node.nodeValue ?? '') : '';
    if (node.matches('select, textarea, script, style')) return '';

    const { display } = getComputedStyle(node);
    if (display === 'none') return '';
    const text = node.ariaLabel ?? node.getAttribute('alt') ?? Array.from(kit.childrenOf(node), textOf).join('');
    return display === 'inline' ? text : ` ${text} `;
  }

  /** @param {any} element @param {string} role */
  function nameOf(element, role) {
    const sources = [
      () => element.ariaLabelledByElements?.map((/** @type {Element} */ label) => label.textContent).join(' '),
      () => element.ariaLabel,
      () => Array.from(element.labels ?? [], textOf).join(' '),
      () => element.getAttribute('alt'),
      () => element.localName === 'input' && role === 'button' && (element.value || element.type),
      () => NAMED_BY_CONTENT.has(role) && Array.from(kit.childrenOf(element), textOf).join(''),
      () => element.getAttribute('title'),
      () => element.getAttribute('placeholder'),
    ];
    for (const source of sources) {
      const name = kit.tidy(source() || '', NAME_MAX);
      if (name) return name;
    }
    return '';
  }

  /** @param {any} element */
  function valueOf(element) {
    if (element.localName === 'select') return Array.from(element.selectedOptions, ({ label }) => label).join(', ');
    if (element.type === 'file') return Array.from(element.files, ({ name }) => name).join(', ');
    return element.isContentEditable ? element.innerText : (element.ariaValueNow ?? element.value);
  }

  /** @param {Element} element */
  const isDisabled = (element) => element.matches(':disabled, [aria-disabled=true]');

  /** @param {any} element @param {string} role */
  function statesOf(element, role) {
    const states = [
      role === 'heading' && `level=${element.ariaLevel ?? element.localName.slice(1)}`,
      (element.checked === true || element.ariaChecked === 'true') && 'checked',
      (element.ariaExpanded === 'true' || element.matches('details[open] > summary')) && 'expanded',
      element.ariaSelected === 'true' && 'selected',
      element.ariaPressed === 'true' && 'pressed',
      isDisabled(element) && 'disabled',
      element.readOnly === true && 'read-only',
    ];
    const value = FIELDS.has(role) && kit.tidy(String(valueOf(element) ?? ''), VALUE_MAX);
    if (element.type === 'password') states.push(value ? 'password, filled' : 'password');
    else if (value) states.push(`value=${JSON.stringify(value)}`);
    return states.filter(Boolean).map((state) => ` [${kit.tidy(state, 2 * VALUE_MAX)}]`).join('');
  }

  return Object.assign(kit, {
    roleOf,
    nameOf,
    statesOf,
    isDisabled,
    isNamedByContent: (/** @type {string} */ role) => NAMED_BY_CONTENT.has(role),
    isInteractive: (/** @type {string} */ role) => FIELDS.has(role) || (role !== 'heading' && NAMED_BY_CONTENT.has(role)),
  });
}
