// Keys, composed text and pastes, which an unseen text field takes in and never keeps.

const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);
const [ALT, CONTROL, META, SHIFT] = [1, 2, 4, 8];

/** The key code of whatever an input method is handling. */
const COMPOSING = 229;

/** What a keyboard on a screen does in place of pressing these keys. */
const EDITING_KEYS = new Map([
  ['deleteContentBackward', { key: 'Backspace', code: 'Backspace', windowsVirtualKeyCode: 8 }],
  ['insertLineBreak', { key: 'Enter', code: 'Enter', windowsVirtualKeyCode: 13, text: '\r' }],
]);

/** Pieces of a long paste, each well within the limit of one message. */
const PIECES = /.{1,100000}/gsu;

/**
 * As CDP counts them. The browser runs on Linux, where Control does what Command does on a Mac.
 * @param {KeyboardEvent | MouseEvent} event
 */
export function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }) {
  const meta = IS_APPLE ? CONTROL : META;
  return (altKey ? ALT : 0) | (ctrlKey ? CONTROL : 0) | (metaKey ? meta : 0) | (shiftKey ? SHIFT : 0);
}

/** @param {KeyboardEvent} event */
function isPaste({ key, keyCode, ctrlKey, metaKey, altKey, shiftKey }) {
  return ((ctrlKey || metaKey) && !altKey && keyCode === 'V'.charCodeAt(0)) || (shiftKey && key === 'Insert');
}

/**
 * A key as CDP describes it. AltGr, and Option on a Mac, choose a character and make no shortcut.
 * @param {KeyboardEvent} event
 */
function describe(event) {
  const { key, code, keyCode, location, repeat } = event;
  const character = key === 'Enter' ? '\r' : [...key].length === 1 ? key : undefined;
  const chooses = event.getModifierState('AltGraph') ? ALT | CONTROL : IS_APPLE ? ALT : 0;
  const modifiers = modifiersOf(event) & ~(character ? chooses : 0);
  const text = modifiers & ~SHIFT ? undefined : character;
  return { key, code, text, modifiers, location, windowsVirtualKeyCode: keyCode, autoRepeat: repeat };
}

/**
 * @param {HTMLTextAreaElement} field
 * @param {import('./picture.js').Send} send
 * @param {() => void} leave Moves the focus out of the live view.
 */
export function forwardKeys(field, send, leave) {
  /** @type {Map<string, object>} */
  const pressed = new Map();
  let lastKey = '';

  /** @param {{text?: string, code: string}} key */
  function press(key) {
    pressed.set(key.code, key);
    send({ do: 'key', type: key.text ? 'keyDown' : 'rawKeyDown', ...key });
  }

  /**
   * @param {string} code
   * @param {number} [modifiers]
   */
  function release(code, modifiers = 0) {
    const key = pressed.get(code);
    if (pressed.delete(code)) send({ ...key, do: 'key', type: 'keyUp', text: undefined, autoRepeat: false, modifiers });
  }

  /** @param {string | null | undefined} text */
  function insert(text) {
    for (const piece of text?.match(PIECES) ?? []) send({ do: 'insert', text: piece });
  }

  /** @param {string} text */
  function compose(text) {
    send({ do: 'compose', text, selectionStart: text.length, selectionEnd: text.length });
  }

  field.addEventListener('keydown', (event) => {
    if (event.isComposing || event.keyCode === COMPOSING || event.key === 'Dead' || isPaste(event)) return;
    const leaves = event.key === 'Escape' && lastKey === 'Escape' && !event.repeat;
    event.preventDefault();
    lastKey = event.key;
    if (leaves) leave();
    else press(describe(event));
  });
  field.addEventListener('keyup', (event) => release(event.code, modifiersOf(event)));
  field.addEventListener('blur', () => {
    for (const code of pressed.keys()) release(code);
    lastKey = field.value = '';
  });

  field.addEventListener('compositionupdate', ({ data }) => compose(data));
  field.addEventListener('compositionend', ({ data }) => {
    if (data) insert(data);
    else compose('');
    field.value = '';
  });
  field.addEventListener('beforeinput', (event) => {
    if (event.isComposing || /Composition/.test(event.inputType)) return;
    const key = EDITING_KEYS.get(event.inputType);
    event.preventDefault();
    if (!key) return insert(event.data);
    press(key);
    return release(key.code);
  });
  field.addEventListener('paste', (event) => {
    event.preventDefault();
    insert(event.clipboardData?.getData('text/plain'));
  });
}
