// A page's alert, confirm or prompt, which its picture does not show.
import { find, setText } from './dom.js';

/** @typedef {{type: string, message: string, answer?: string}} PageDialog */

export class Dialog {
  #veil = find('#veil');
  /** @type {HTMLInputElement} */
  #answer = find('#dialog-answer');
  #shown = '';
  #resume;

  /**
   * @param {import('./picture.js').Send} send
   * @param {() => void} resume Takes the focus back when the dialog has gone.
   */
  constructor(send, resume) {
    /** @param {boolean} accept */
    const reply = (accept) => send({ do: 'dialog', accept, promptText: this.#answer.value });

    this.#resume = resume;
    find('#dialog').addEventListener('submit', (event) => {
      event.preventDefault();
      reply(true);
    });
    find('#dialog').addEventListener(
      'keydown',
      ({ key, isComposing }) => key === 'Escape' && !isComposing && reply(false),
    );
    find('#dialog-cancel').addEventListener('click', () => reply(false));
  }

  /**
   * @param {PageDialog | undefined} dialog
   * @param {boolean} held
   */
  show(dialog, held) {
    const shown = JSON.stringify([dialog, held]);
    if (shown === this.#shown) return;
    this.#shown = shown;

    const hadFocus = this.#veil.contains(document.activeElement);
    this.#veil.hidden = !dialog;
    this.#answer.value = dialog?.answer ?? '';
    if (!dialog) {
      if (hadFocus) this.#resume();
      return;
    }

    const leaving = dialog.type === 'beforeunload';
    setText(find('#dialog-title'), leaving ? 'Leave this page?' : 'The page says');
    setText(find('#dialog-message'), leaving ? 'Changes that were made may not be saved.' : dialog.message);
    this.#answer.hidden = !held || dialog.type !== 'prompt';
    find('#dialog-cancel').hidden = !held || dialog.type === 'alert';
    find('#dialog-ok').hidden = !held;
    find('#dialog-hint').hidden = held;
    if (held) (this.#answer.hidden ? find('#dialog-ok') : this.#answer).focus();
  }
}
