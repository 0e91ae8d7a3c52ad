// How the time of cdp-agent's commands grows with the logins that they carry. Each shape has two sizes, ten times apart.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Agent } from '../harness/agent.js';
import { Chromium } from '../harness/chromium.js';
import { readText, scratchDir } from '../harness/files.js';
import { Sites } from '../harness/sites.js';
import { Stack } from '../harness/stack.js';
import { times, valuesOf } from '../harness/state.js';
import { Samples, printTable, ratio, timed, whole } from './figures.js';
import { asPlaywrightState, randomText, stateOfOrigins, storageOfPlaywright } from './states.js';

const STEPS = ['import', 'dump', 'stage', 'inject', 'export', 'commit'];
const ORIGINS_PER_SITE = 10;
const COOKIES_PER_ORIGIN = 2;
const CONTEXT_COUNTS = [2, 20];
const CHECKPOINTS = 9;

function oneOrigin(sites, keyCount, valueLength) {
  const items = Object.fromEntries(times(keyCount, (index) => [`key${index}`, randomText(valueLength)]));
  return asPlaywrightState({ cookies: [], local_storage: { [sites.origin('one.test', 'https')]: items } });
}

// Each makes a state file of Playwright's.
const SHAPES = [
  {
    title: `origins of 20 keys and ${COOKIES_PER_ORIGIN} cookies, ${ORIGINS_PER_SITE} to a site`,
    small: 100,
    make(sites, count) {
      const host = (index) => `part${index % ORIGINS_PER_SITE}.site${Math.floor(index / ORIGINS_PER_SITE)}.test`;
      const state = stateOfOrigins(times(count, (index) => sites.origin(host(index), 'https')));
      return asPlaywrightState({ ...state, cookies: state.cookies.filter((_, index) => index % 10 < COOKIES_PER_ORIGIN) });
    },
  },
  { title: 'KB in one key', small: 500, make: (sites, kb) => oneOrigin(sites, 1, kb * 1000) },
  { title: 'keys of 100 bytes at one origin', small: 4500, make: (sites, count) => oneOrigin(sites, count, 100) },
  {
    title: 'IndexedDB records of 100 bytes',
    small: 800,
    make(sites, count) {
      const records = times(count, (id) => ({ value: { id, token: randomText(80) } }));
      const stores = [{ name: 'users', keyPath: 'id', autoIncrement: false, indexes: [], records }];
      const indexedDB = [{ name: 'auth', version: 1, stores }];
      return { cookies: [], origins: [{ origin: sites.origin('one.test', 'https'), localStorage: [], indexedDB }] };
    },
  },
];

function essenceOf(file) {
  const databases = file.origins.flatMap(({ indexedDB = [] }) => indexedDB);
  return { cookies: valuesOf(file.cookies), storage: storageOfPlaywright(file), databases };
}

/** Takes a state file into the store, out again, and through a browser. Gives each command's milliseconds. */
async function carry({ stack, browser }, file) {
  const agent = new Agent({ api: stack.newUser(), browser });
  const [given, dumped] = ['given.json', 'dumped.json'].map((name) => path.join(scratchDir(), name));
  const args = { import: [given], dump: ['--format', 'playwright', '-o', dumped] };
  const [took, reports] = [{}, {}];

  fs.writeFileSync(given, JSON.stringify(file));
  for (const step of STEPS) {
    // So that there is something to export and to commit.
    if (step === 'export') await browser.setCookies({ name: 'new', value: '1', domain: 'new.test' });
    took[step] = await timed(async () => (reports[step] = await agent.run(step, ...(args[step] ?? []))));
    assert.deepEqual(reports[step].skipped ?? [], []);
  }
  const essence = essenceOf(file);
  assert.deepEqual(essenceOf(JSON.parse(readText(dumped))), essence);
  assert.deepEqual([reports.export.changes, reports.commit.changes], [1, 1]);

  const { origin } = file.origins.at(-1);
  const page = await browser.open(origin);
  assert.equal((await page.evaluate(() => indexedDB.databases())).length, essence.databases.length);
  assert.deepEqual(await browser.storage(origin), essence.storage[origin]);
  return took;
}

/** The median time of a checkpoint by `run`, with a tab open in each of `count` contexts and one cookie changed. */
async function checkpointAmong({ stack, browser, sites }, count) {
  const api = stack.newUser();
  const agent = new Agent({ api, browser });
  const state = stateOfOrigins(times(50, (index) => sites.origin(`site${index}.test`, 'https')));
  const samples = new Samples();

  await api.commit(state);
  const resident = await agent.reside();
  for (const origin of Object.keys(state.local_storage).slice(0, count)) {
    await (await (await browser.newContext()).newPage()).goto(origin);
  }
  for (let round = 0; round < CHECKPOINTS; round++) {
    samples.add('unchanged', count, await timed(() => agent.run('export')));
    await browser.setCookies({ ...state.cookies[0], value: `${round}` });
    samples.add('changed', count, await timed(() => agent.run('export')));
    assert.equal((await api.cookies())[state.cookies[0].name], `${round}`);
  }
  await resident.stop();
  return ['unchanged', 'changed'].map((row) => samples.median(row, count));
}

/** Calls `action` with a browser and sites of its own. */
async function inNewBrowser(stack, action) {
  const [browser, sites] = [await Chromium.start(), await Sites.start()];
  // A new browser is still busy starting until its first page has loaded.
  await browser.open(sites.origin('warm-up.test'));
  const result = await action({ stack, browser, sites });
  await browser.kill();
  await sites.stop();
  return result;
}

const growth = (small, large) => `${whole(small)} → ${whole(large)}, ${ratio(large, small)}`;

export async function measure({ short }) {
  const stack = await Stack.start();
  const rows = [];
  const checkpoints = [];

  for (const { title, small, make } of SHAPES) {
    const sizes = [small, small * 10].map((size) => (short ? size / 10 : size));
    const took = [];
    console.error(`sizes: ${title}`);
    for (const size of sizes) took.push(await inNewBrowser(stack, (world) => carry(world, make(world.sites, size))));
    rows.push([`${sizes.map(whole).join(' → ')} ${title}`, ...STEPS.map((step) => growth(took[0][step], took[1][step]))]);
  }
  const counts = short ? [1, 2] : CONTEXT_COUNTS;
  for (const count of counts) checkpoints.push(await inNewBrowser(stack, (world) => checkpointAmong(world, count)));
  await stack.stop();

  printTable('Milliseconds, of one run each', [['Logins', ...STEPS], ...rows]);
  printTable(`export with run, and 50 sites stored: median of ${CHECKPOINTS}, in milliseconds`, [
    ['Contexts', 'Nothing changed', 'One cookie changed'],
    [counts.join(' → '), ...[0, 1].map((column) => growth(checkpoints[0][column], checkpoints[1][column]))],
  ]);
}
