// Joins the link to the parts of the page, and says so when there is no link.
import { counted, find, setText } from './dom.js';
import { Link } from './link.js';
import { showCards, showDownloads, showSites } from './lists.js';
import { Theatre } from './stage.js';

const TOAST_MS = 5000;

/** What is shown in place of the desk. */
const NOTICES = {
  connecting: { pill: 'Connecting', icon: 'window', title: 'Connecting…', text: 'Looking for cdp-agent.' },
  away: {
    pill: 'Disconnected',
    icon: 'away',
    title: 'The connection is lost',
    text: 'cdp-agent has ended, or cannot be reached.',
  },
  crowded: {
    pill: 'Disconnected',
    icon: 'away',
    title: 'Too many panels are open',
    text: 'Close one of the others.',
  },
  refused: {
    pill: 'Locked',
    icon: 'lock',
    title: 'This address is wrong or out of date',
    text: 'The panel gets a new token each time it starts. This command prints the address to open:',
  },
  tokenless: {
    pill: 'Locked',
    icon: 'lock',
    title: 'This address has no token',
    text: 'Open the whole address, with the part after the #. This command prints it:',
  },
  done: {
    pill: 'Finished',
    icon: 'check',
    title: 'You can close this page',
    text: 'What you logged in to is saved. The terminal lists those sites.',
  },
};

let finishing = false;
let countdown = 0;
let toastTimer = 0;

/** @param {object} message */
const send = (message) => link.send(message);

const theatre = new Theatre(send, () => send({ do: 'save' }));

/**
 * @param {keyof NOTICES} name
 * @param {number} [retryMs]
 */
function showNotice(name, retryMs) {
  const { pill, icon, title, text } = NOTICES[name];
  const retryAt = Date.now() + (retryMs ?? 0);
  const tick = () => {
    const seconds = Math.max(Math.round((retryAt - Date.now()) / 1000), 1);
    setText(find('#notice-text'), retryMs ? `${text} Trying again in ${counted(seconds, 'second')}.` : text);
  };

  setText(find('#connection'), pill);
  setText(find('#notice-title'), title);
  find('#notice-icon').setAttribute('href', `#i-${icon}`);
  find('#notice-command').hidden = icon !== 'lock';
  find('#retry').hidden = !retryMs;
  tick();
  if (retryMs) countdown = setInterval(tick, 1000);
}

/** @type {import('./link.js').Listener['onState']} */
function onState(reported, retryMs) {
  const state = finishing && reported === 'away' ? 'done' : reported;

  clearInterval(countdown);
  if (state === 'done') link.close();
  // An attempt to get the link back leaves the page as it is, and the focus where it is.
  if (state === 'connecting' && !find('#retry').hidden) return setText(find('#connection'), NOTICES[state].pill);

  document.body.dataset.state = state;
  find('#notice').hidden = state === 'open';
  find('#desk').hidden = state !== 'open';
  theatre.setStages([]);
  for (const id of ['#unsaved', '#toast']) setText(find(id), '');
  showCards([], [], send);
  if (state !== 'open') return showNotice(state, state === 'done' ? undefined : retryMs);
  find('#retry').hidden = true;
  return setText(find('#connection'), 'Live');
}

/** @param {string} text */
function toast(text) {
  setText(find('#toast'), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => setText(find('#toast'), ''), TOAST_MS);
}

const link = new Link({
  onState,
  onPicture: (picture) => theatre.picture.take(picture),
  onMessage({ hello, stages, view, cards, sites, unsaved, saved, refused }) {
    if (hello) theatre.login = hello.login;
    if (stages) theatre.setStages(stages);
    if (stages) showDownloads(stages);
    if (view) theatre.setView(view);
    if (cards) showCards(cards, theatre.stages, send);
    if (sites) showSites(sites);
    if (unsaved !== undefined) setText(find('#unsaved'), unsaved && `New logins are not saved yet: ${unsaved}.`);
    if (saved) {
      finishing = true;
      send({ do: 'done' });
    }
    if (refused) {
      toast(refused);
      theatre.setStages(theatre.stages);
    }
  },
});

find('#retry').addEventListener('click', () => link.connect());
addEventListener('hashchange', () => {
  finishing = false;
  link.connect();
});
link.connect();
