/* exported watch */

/**
 * Runs in every frame, in a world that the site cannot reach. It tells the agent what password fields hold, so that this
 * can be masked. It stops a form before the site's own handlers see it, since they may send it themselves.
 * @param {boolean | number} order Whether forms are held; or the number of one that may go now.
 */
function watch(order) {
  const world = /** @type {any} */ (globalThis);
  if (world.obey) return world.obey(order);

  const SECRET_FIELD = 'input[type=password], input[autocomplete$=-password], input[autocomplete=one-time-code]';
  /** A field stays secret when its site shows the text. @type {WeakMap<HTMLInputElement, string>} */
  const told = new WeakMap();
  /** @type {Map<number, () => void>} */
  const held = new Map();
  let [isHolding, isResuming, count] = [order === true, false, 0];

  /** @param {object} message */
  const tell = (message) => world.tellAgent?.(JSON.stringify(message));

  /** @param {any} field */
  function note(field) {
    if (!(field instanceof HTMLInputElement) || !(told.has(field) || field.matches(SECRET_FIELD))) return;
    const [before, password] = [told.get(field) ?? '', field.value];
    told.set(field, password);
    // What was typed on the way to a password is none itself.
    if (password && password !== before) tell({ before: password.startsWith(before) ? before : '', password });
  }

  const noteAll = () => document.querySelectorAll(SECRET_FIELD).forEach(note);

  /** A field named "action" or "elements" hides the form's own. @param {HTMLFormElement} form @param {string} name */
  const own = (form, name) => Reflect.get(HTMLFormElement.prototype, name, form);

  /** @param {any} field @returns {string[]} */
  function namesOf(field) {
    if (field.disabled || field.matches('button, fieldset, [type=submit], [type=button], [type=reset]')) return [];
    return [field.name || field.id || field.ariaLabel || field.type, ...Array.from(field.files ?? [], ({ name }) => name)];
  }

  /** @param {SubmitEvent} event */
  function hold(event) {
    const [form, submitter] = /** @type {[HTMLFormElement, HTMLButtonElement | null]} */ ([event.target, event.submitter]);
    if (!isHolding || isResuming || !event.isTrusted || (submitter?.formMethod || own(form, 'method')) === 'dialog') return;
    event.preventDefault();
    event.stopImmediatePropagation();
    held.set(++count, () => own(form, 'requestSubmit').call(form, submitter?.form === form ? submitter : null));

    const action = submitter?.hasAttribute('formaction') ? submitter.formAction : own(form, 'action');
    tell({ form: count, url: /^https?:/.test(action) ? action : origin, names: Array.from(own(form, 'elements')).flatMap(namesOf) });
  }

  world.obey = (/** @type {boolean | number} */ next) => {
    if (typeof next === 'boolean') {
      isHolding = next;
      return;
    }
    isResuming = true;
    try {
      held.get(next)?.();
    } finally {
      isResuming = false;
      held.delete(next);
    }
  };
  for (const type of ['input', 'focusin', 'focusout']) addEventListener(type, (event) => note(event.composedPath()[0]), true);
  addEventListener('DOMContentLoaded', noteAll, true);
  addEventListener('submit', hold, true);
  noteAll();
}
