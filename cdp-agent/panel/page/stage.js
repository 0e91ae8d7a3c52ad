// The sessions, and the one that is on show: who holds it, its tabs, its address and its picture.
import { Dialog } from './dialog.js';
import { counted, find, setText, showList } from './dom.js';
import { forwardKeys } from './keyboard.js';
import { Picture } from './picture.js';
import { forwardPointer } from './pointer.js';

/** The id of the tabs that no session has. */
const BROWSER = 'browser';

/**
 * @typedef {{id: string, title: string, url: string}} Tab
 * @typedef {{name: string, state: string, bytes: number, source: string, path?: string}} Download
 * @typedef {{id: string, name?: string, held: boolean, current?: string, tabs: Tab[], downloads?: Download[]}} Stage
 * @typedef {{serial: number, loading?: boolean, crashed?: boolean, dialog?: import('./dialog.js').PageDialog}} View
 */

/** @param {{id: string, name?: string}} stage */
export function nameOf({ id, name }) {
  return id === BROWSER ? 'Browser tabs' : name || `Session ${id.slice(0, 4)}`;
}

/** @param {Tab} tab */
function titleOf({ title, url }) {
  return url === 'about:blank' || !(title || url) ? 'Blank page' : title || url;
}

/**
 * The heading, the text and the button for who holds a stage.
 * @param {Stage} stage
 * @param {boolean} login
 */
function wordsFor({ id, held }, login) {
  if (login && held) return ['Log in below, then press Done', 'Your agents get the login. What you type is not kept.', 'Done'];
  const waits = id === BROWSER ? 'The browser tools wait, but other CDP clients do not.' : 'The agent waits for you.';
  if (held) return ['You are in control', waits, 'Hand back'];
  const text = id === BROWSER ? 'Taking over pauses every session.' : 'Take over to click and type.';
  return ['The agent is in control', `You are watching. ${text}`, 'Take over'];
}

export class Theatre {
  /** Whether this is the panel of `cdp-agent login`. */
  login = false;
  /** @type {Stage[]} */
  stages = [];
  /** @type {Stage | undefined} */
  #stage;
  /** @type {string | undefined} The stage that the person chose. */
  #chosen;
  /** @type {string[]} The tabs that they chose, or that opened while they were in control; the latest first. */
  #picked = [];
  /** @type {string[]} Every tab, in the order in which they were first seen. */
  #known = [];
  /** @type {View} */
  #view = { serial: 0 };
  #url = '';
  /** @type {HTMLInputElement} */
  #address = find('#address');
  /** @type {HTMLTextAreaElement} */
  #keyboard = find('#keyboard');
  #dialog;

  /**
   * @param {import('./picture.js').Send} send
   * @param {() => void} onDone
   */
  constructor(send, onDone) {
    const resume = () => this.#keyboard.focus({ preventScroll: true });

    this.picture = new Picture(send);
    this.#dialog = new Dialog(send, resume);
    forwardKeys(this.#keyboard, send, () => find('#hold').focus());
    forwardPointer(this.picture, this.#keyboard, send);

    find('#hold').addEventListener('click', ({ detail }) => {
      if (detail > 1) return undefined;
      // Handing back takes a moment, in which the mouse may well cross the picture.
      this.#keyboard.disabled = true;
      if (this.login && this.#stage?.held) return onDone();
      this.#chosen = this.#stage?.id;
      return send({ do: 'hold', stage: this.#chosen, held: !this.#stage?.held });
    });
    find('#follow').addEventListener('click', () => {
      this.#pick([]);
      find('#tabs [aria-current=true]').focus();
    });
    for (const button of document.querySelectorAll('[data-do]')) {
      button.addEventListener('click', () => send({ do: button.getAttribute('data-do') }));
    }
    find('#address-bar').addEventListener('submit', (event) => {
      event.preventDefault();
      if (this.#address.readOnly || !this.#address.value.trim()) return;
      send({ do: 'go', url: this.#address.value });
      resume();
    });
    this.#address.addEventListener('focus', () => this.#address.select());
    this.#address.addEventListener('blur', () => (this.#address.value = this.#url));
    document.addEventListener('visibilitychange', () => this.#show());
  }

  /** @param {Stage[]} stages */
  setStages(stages) {
    const before = this.#stage;
    const now = stages.find(({ id }) => id === before?.id);
    const ids = stages.flatMap(({ tabs }) => tabs.map(({ id }) => id));
    const opened = ids.filter((id) => !this.#known.includes(id));

    // A popup for logging in comes to the front, as it would in a window. At hand-back the view follows the agent.
    if (now?.held) this.#picked.unshift(...opened);
    else if (before?.held && now?.current) this.#picked = [];
    this.#picked = this.#picked.filter((id) => ids.includes(id));
    this.#known = [...this.#known.filter((id) => ids.includes(id)), ...opened];
    for (const { tabs } of stages) tabs.sort((a, b) => this.#known.indexOf(a.id) - this.#known.indexOf(b.id));
    this.stages = stages;
    this.#show();
  }

  /** @param {View} view */
  setView(view) {
    this.#view = view;
    this.#show();
  }

  /** @param {string[]} tabs */
  #pick(tabs) {
    this.#picked = tabs;
    this.#show();
  }

  /** @param {Stage} stage */
  #tabOf({ tabs, current, held }) {
    const wanted = [...this.#picked, current].map((id) => tabs.find((tab) => tab.id === id));
    return wanted.find(Boolean) ?? tabs.at(held ? 0 : -1);
  }

  #show() {
    const { stages } = this;
    const stage = stages.find(({ id }) => id === this.#chosen) ?? stages.find(({ tabs }) => tabs.length) ?? stages[0];
    const tab = stage && this.#tabOf(stage);

    // What the person is typing into stays in view, whatever else opens.
    if (stage?.held) this.#chosen = stage.id;
    if (stage?.held && tab && !this.#picked.includes(tab.id)) this.#picked.push(tab.id);
    this.#stage = stage;
    this.picture.watch(document.hidden ? undefined : tab?.id);
    this.#showSessions();
    find('#idle').hidden = Boolean(stage);
    find('#stage').hidden = !stage;
    if (!stage) return;
    this.#showHolder(stage);
    this.#showTabs(stage, tab);
    this.#showPage(stage, tab);
  }

  #showSessions() {
    find('#sessions').hidden = this.login;
    showList(
      find('#stages'),
      '#stage-item',
      this.stages,
      ({ id }) => id,
      (item, stage) => {
        const [button, tab] = [find('button', item), this.#tabOf(stage)];
        setText(find('strong', item), nameOf(stage));
        setText(find('.pill', item), stage.held ? 'You' : 'Agent');
        setText(find('small', item), tab ? `${counted(stage.tabs.length, 'tab')} · ${titleOf(tab)}` : 'No tabs');
        button.classList.toggle('held', stage.held);
        button.ariaCurrent = String(stage === this.#stage);
        button.onclick = () => {
          this.#chosen = stage.id;
          this.#pick([]);
        };
      },
    );
  }

  /** @param {Stage} stage */
  #showHolder(stage) {
    const words = wordsFor(stage, this.login);
    ['#holder-title', '#holder-text', '#hold'].forEach((id, index) => setText(find(id), words[index]));
    find('#stage').classList.toggle('held', stage.held);
  }

  /**
   * @param {Stage} stage
   * @param {Tab | undefined} shown
   */
  #showTabs({ tabs, current, held }, shown) {
    find('#follow').hidden = held || !current || shown?.id === current;
    showList(
      find('#tabs'),
      '#tab-item',
      tabs,
      ({ id }) => id,
      (item, tab) => {
        const button = find('button', item);
        setText(button, titleOf(tab));
        button.title = tab.url;
        button.ariaCurrent = String(tab === shown);
        button.onclick = () => this.#pick([tab.id, ...this.#picked]);
      },
    );
  }

  /**
   * @param {Stage} stage
   * @param {Tab | undefined} tab
   */
  #showPage({ held }, tab) {
    const view = this.#view.serial === this.picture.serial ? this.#view : undefined;
    const usable = held && Boolean(tab);

    this.#url = tab?.url ?? '';
    this.#address.readOnly = this.#keyboard.disabled = !usable;
    if (!usable || document.activeElement !== this.#address) this.#address.value = this.#url;
    for (const button of document.querySelectorAll('[data-do]')) button.toggleAttribute('disabled', !usable);
    find('#stage').classList.toggle('loading', Boolean(view?.loading));
    find('#stage').classList.toggle('crashed', Boolean(view?.crashed));
    this.picture.canvas.ariaLabel = `Live view of ${tab ? titleOf(tab) : 'no page'}`;
    const waiting = view?.crashed ? 'This page has crashed. Reload it.' : 'Waiting for a picture…';
    setText(find('#no-picture'), tab ? waiting : 'This session has no page open.');
    this.#dialog.show(view?.dialog, held);
  }
}
