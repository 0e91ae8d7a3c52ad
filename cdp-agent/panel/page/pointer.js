// The mouse, the wheel and touch on the live picture.
import { modifiersOf } from './keyboard.js';

/** By MouseEvent.button. */
const BUTTONS = ['left', 'middle', 'right'];

/** By WheelEvent.deltaMode: pixels, lines and pages. */
const WHEEL_PIXELS = [1, 40, 800];

/**
 * @param {import('./picture.js').Picture} picture
 * @param {HTMLTextAreaElement} keyboard Disabled unless the person holds the tab.
 * @param {import('./picture.js').Send} send
 */
export function forwardPointer(picture, keyboard, send) {
  const { canvas } = picture;
  /** @type {string | undefined} */
  let dragging;
  /** @type {{x: number, y: number} | undefined} */
  let finger;

  /**
   * @param {string} type
   * @param {MouseEvent} event
   * @param {object} more
   */
  function forward(type, event, more) {
    if (keyboard.disabled || canvas.hidden) return;
    event.preventDefault();
    send({
      do: 'mouse',
      type,
      ...picture.locate(event),
      buttons: event.buttons,
      modifiers: modifiersOf(event),
      ...more,
    });
  }

  canvas.addEventListener('mousedown', (event) => {
    dragging = BUTTONS[event.button];
    if (!dragging) return;
    // An input method shows its candidates beside the field.
    keyboard.style.left = `${canvas.offsetLeft + event.offsetX}px`;
    keyboard.style.top = `${canvas.offsetTop + event.offsetY}px`;
    keyboard.focus({ preventScroll: true });
    forward('mousePressed', event, { button: dragging, clickCount: event.detail });
  });

  // A drag goes on outside the picture.
  addEventListener('mousemove', (event) => {
    if (dragging || event.target === canvas) forward('mouseMoved', event, { button: dragging });
  });
  addEventListener('mouseup', (event) => {
    if (dragging) forward('mouseReleased', event, { button: BUTTONS[event.button], clickCount: event.detail });
    if (!event.buttons) dragging = undefined;
  });
  canvas.addEventListener('contextmenu', (event) => keyboard.disabled || event.preventDefault());
  canvas.addEventListener(
    'wheel',
    (event) => {
      const pixels = WHEEL_PIXELS[event.deltaMode];
      forward('mouseWheel', event, { deltaX: event.deltaX * pixels, deltaY: event.deltaY * pixels });
    },
    { passive: false },
  );

  // A tap arrives as a click, and a finger that moves scrolls.
  canvas.addEventListener('pointerdown', (event) => {
    finger = event.pointerType === 'touch' ? picture.locate(event) : undefined;
  });
  canvas.addEventListener('pointermove', (event) => {
    if (!finger || event.pointerType !== 'touch' || !event.isPrimary) return;
    const from = finger;
    finger = picture.locate(event);
    forward('mouseWheel', event, { buttons: 0, deltaX: from.x - finger.x, deltaY: from.y - finger.y });
  });
}
