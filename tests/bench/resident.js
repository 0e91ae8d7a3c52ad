// What a task feels of the resident agent, beside Playwright doing the same job on the same Chromium.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { Agent } from '../harness/agent.js';
import { Chromium, writeStorage } from '../harness/chromium.js';
import { program, residentMiB } from '../harness/programs.js';
import { Sites } from '../harness/sites.js';
import { Stack } from '../harness/stack.js';
import { times } from '../harness/state.js';
import { Samples, countsIn, inRounds, leadOver, printBesidePeers, printTable, timed } from './figures.js';
import { addGoal } from './goals.js';
import { SIZES, asPlaywrightState, stateOfOrigins, stateOfSize, storageOfPlaywright } from './states.js';

// The number of rounds for each number of sites.
const FULL = new Map([
  [10, 5],
  [50, 5],
  [200, 1],
]);
const SHORT = new Map([[10, 1]]);
const STEPS = {
  start: 'start to first logged-in page',
  moved: 'checkpoint after going to another site',
  rotated: 'checkpoint after a token rotates',
};
const ORIGIN_COUNTS = [10, 1000];
const HOOK_CALLS = 50;

// Each contender gets ready to carry `state`. Only its start() and checkpoint() are timed; saved() gives the storage.
const CONTENDERS = {
  async 'cdp-agent'({ stack, browser }, state) {
    const api = stack.newUser();
    const agent = new Agent({ api, browser });
    let resident;
    await api.commit(state);
    return {
      start: async () => (resident = await agent.reside()),
      checkpoint: () => agent.run('export'),
      saved: async () => (await api.snapshot()).state.local_storage,
      residentMiB: () => residentMiB(resident.pid),
      stop: () => resident.stop(),
    };
  },

  async Playwright({ browser }, state) {
    let read;
    return {
      start: () => browser.context.setStorageState(asPlaywrightState(state)),
      checkpoint: async () => (read = await browser.context.storageState()),
      saved: () => storageOfPlaywright(read),
    };
  },
};

/** A task on a new browser: it opens one site, whose first script needs the login, and rotates a cookie and a key. */
async function takeTurn(name, { stack, sites }, state) {
  const browser = await Chromium.start();
  // A new browser is still busy starting until its first page has loaded.
  const page = await browser.open(sites.origin('warm-up.test'));
  const contender = await CONTENDERS[name]({ stack, browser }, state);
  const [origin, items] = Object.entries(state.local_storage)[0];
  const url = sites.running(origin, 'document.title = localStorage.key0');
  const took = {};

  took.start = await timed(() => contender.start().then(() => page.goto(url)));
  assert.equal(await page.title(), items.key0);
  took.moved = await timed(contender.checkpoint);
  await browser.setCookies({ ...state.cookies[0], value: 'rotated' });
  await writeStorage(page, { key0: 'rotated' });
  took.rotated = await timed(contender.checkpoint);
  assert.deepEqual(await contender.saved(), { ...state.local_storage, [origin]: { ...items, key0: 'rotated' } });
  took.memory = contender.residentMiB?.();
  await contender.stop?.();
  await browser.kill();
  return took;
}

/** The mean time of a hook's whole process, as a shell starts it. */
function timeHook() {
  const input = JSON.stringify({ hook_event_name: 'PreToolUse', tool_name: 'Read', tool_input: { file_path: 'a' } });
  const loop = `TIMEFORMAT=%R; time for _ in {1..${HOOK_CALLS}}; do "$0" hook <<<"$1" 2>&1; done`;
  const { status, stdout, stderr } = spawnSync('bash', ['--norc', '-ec', loop, program('cdp-agent'), input]);

  assert.deepEqual([status, `${stdout}`], [0, '']);
  return (1000 * Number(stderr)) / HOOK_CALLS;
}

export async function measure({ short }) {
  const rounds = short ? SHORT : FULL;
  const names = Object.keys(CONTENDERS);
  const world = { stack: await Stack.start(), sites: await Sites.start() };
  const samples = new Samples();
  const origins = (count) => times(count, (index) => world.sites.origin(`site${index}.test`, 'https'));

  await inRounds('resident', Math.max(...rounds.values()), async (round) => {
    for (const count of countsIn(round, rounds)) {
      for (const name of round % 2 ? [...names].reverse() : names) {
        const took = await takeTurn(name, world, stateOfOrigins(origins(count)));
        for (const step of Object.keys(STEPS)) samples.add([count, step], name, took[step]);
      }
    }
    for (const count of ORIGIN_COUNTS) {
      const state = { ...stateOfOrigins(origins(count)), cookies: stateOfOrigins(origins(10)).cookies };
      samples.add('origins', count, (await takeTurn('cdp-agent', world, state)).start);
    }
    samples.add('memory', 'M', (await takeTurn('cdp-agent', world, stateOfSize(SIZES.M, origins))).memory);
    samples.add('hook', 'us', 1000 * timeHook());
  });
  await world.sites.stop();
  await world.stack.stop();

  printBesidePeers(samples, { peers: ['Playwright'], rounds, steps: STEPS });
  for (const [step, title] of rounds.has(50) ? Object.entries(STEPS) : []) {
    addGoal(`Sync, 50 sites: ${title}`, leadOver(['Playwright'], samples, [50, step]), step === 'start' ? 10 : 50);
  }
  printTable('cdp-agent alone', [
    ['Measure', 'Median (range)'],
    ...ORIGIN_COUNTS.map((count) => [
      `${STEPS.start}, 100 cookies and ${count} origins, ms`,
      samples.describe('origins', count),
    ]),
    ['resident memory with state M, MiB', samples.describe('memory', 'M')],
    ['hook for a tool that is no browser tool, µs', samples.describe('hook', 'us')],
  ]);
}
