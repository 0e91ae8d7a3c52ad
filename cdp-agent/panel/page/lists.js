// The questions that wait for the person, the downloads, and the sites.
import { counted, find, setText, showList } from './dom.js';
import { nameOf } from './stage.js';

/**
 * @typedef {import('./stage.js').Stage} Stage
 * @typedef {object} Card
 * @property {number} id
 * @property {'consent' | 'submit' | 'download' | 'upload'} kind
 * @property {string} question
 * @property {string} [host]
 * @property {string[]} [names]
 * @property {string} [session]
 * @property {number} seconds_left
 * @typedef {Record<'cookies' | 'local_storage' | 'session_storage' | 'indexed_db', number> & {site: string}} Site
 */

/** For each kind of card, its heading and what its names are. */
const KINDS = {
  consent: ['Use the browser?', ''],
  submit: ['Send a form?', 'Fields'],
  download: ['Save a download?', 'File'],
  upload: ['Upload files?', 'Files'],
};

/**
 * @param {HTMLElement} row
 * @param {string | undefined} text
 */
function showDetail(row, text) {
  row.hidden = !text;
  setText(find('dd', row), text ?? '');
}

/**
 * A new card never takes the focus: a key that was meant for the page must not answer it.
 * @param {Card[]} cards
 * @param {Stage[]} stages
 * @param {import('./picture.js').Send} send
 */
export function showCards(cards, stages, send) {
  find('#questions').hidden = !cards.length;
  document.title = `${cards.length ? `(${cards.length}) ` : ''}Browser panel`;
  setText(find('#announcement'), cards.length ? `Needs your answer: ${cards.at(-1)?.question}` : '');
  showList(
    find('#cards'),
    '#card-item',
    cards,
    ({ id }) => id,
    (item, { id, kind, question, host, names, session, seconds_left: left }) => {
      const [heading, label] = KINDS[kind];
      const stage = stages.find((one) => one.id === session);

      find('[role=group]', item).ariaLabel = heading;
      setText(find('strong', item), heading);
      setText(find('.time', item), `${Math.floor(left / 60)}:${String(left % 60).padStart(2, '0')} left`);
      // An approval's question says no more than its details do.
      setText(find('.question', item), question);
      find('.question', item).hidden = Boolean(host);
      setText(find('.names dt', item), label);
      showDetail(find('.host', item), host);
      showDetail(find('.names', item), names?.join(', '));
      showDetail(find('.session', item), stage && nameOf(stage));
      for (const button of item.querySelectorAll('button')) {
        // The second half of a double click would land on the card that has moved up.
        button.onclick = ({ detail }) => detail > 1 || send({ do: 'answer', card: id, yes: button.matches('.yes') });
      }
    },
  );
}

/**
 * @param {string} list
 * @param {{name: string, detail: string, tip?: string}[]} rows
 */
function showRows(list, rows) {
  showList(
    find(list),
    '#row-item',
    rows,
    (_, index) => index,
    (item, { name, detail, tip = name }) => {
      setText(find('strong', item), name);
      setText(find('small', item), detail);
      item.title = tip;
    },
  );
}

/** @param {number} bytes */
function sizeOf(bytes) {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 3);
  return power ? `${(bytes / 1000 ** power).toFixed(1)} ${' kMG'[power]}B` : counted(bytes, 'byte');
}

/** @param {Stage[]} stages */
export function showDownloads(stages) {
  const rows = stages
    .flatMap(({ downloads = [] }) => downloads)
    .map(({ name, state, bytes, source, path }) => ({
      name,
      detail: `${sizeOf(bytes)} · ${state}`,
      tip: `From ${source}${path ? `\nAt ${path}` : ''}`,
    }));
  showRows('#downloads', rows.reverse());
}

/** @param {Site[]} sites */
export function showSites(sites) {
  const rows = sites.map(({ site, cookies, local_storage: local, session_storage: session, indexed_db: databases }) => {
    const counts = Object.entries({ cookie: cookies, key: local + session, database: databases });
    const held = counts.filter(([, count]) => count).map(([noun, count]) => counted(count, noun));
    return { name: site, detail: held.join(' · ') };
  });
  showRows(
    '#sites',
    rows.filter(({ detail }) => detail),
  );
}
