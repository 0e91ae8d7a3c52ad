// Moving a whole state into a running Chromium and out again: cdp-agent with no resident process, and Playwright.
import assert from 'node:assert/strict';
import { Agent } from '../harness/agent.js';
import { Chromium } from '../harness/chromium.js';
import { Sites } from '../harness/sites.js';
import { Stack } from '../harness/stack.js';
import { times, valuesOf } from '../harness/state.js';
import { Samples, inRounds, printBesidePlaywright, timed } from './figures.js';
import { asPlaywrightState, stateOfOrigins, storageOfPlaywright } from './states.js';

const FULL = { rounds: 5, siteCounts: [10, 50] };
const SHORT = { rounds: 1, siteCounts: [10] };
const STEPS = { inject: 'inject / setStorageState', export: 'export / storageState' };

// Each contender gets ready to move `state`. Only its inject() and export() are timed; exported() gives what it read.
const CONTENDERS = {
  async 'cdp-agent'({ stack, browser }, state) {
    const api = stack.newUser();
    const agent = new Agent({ api, browser });
    await api.commit(state);
    await agent.run('stage');
    return {
      inject: () => agent.run('inject'),
      export: () => agent.run('export'),
      exported: () => agent.read('working.json').state,
    };
  },

  async Playwright({ browser }, state) {
    let read;
    return {
      inject: () => browser.context.setStorageState(asPlaywrightState(state)),
      export: async () => (read = await browser.context.storageState()),
      exported: () => ({ cookies: read.cookies, local_storage: storageOfPlaywright(read) }),
    };
  },
};

/** Gives the milliseconds of each step, once the contender has read back all that it was given. */
async function takeTurn(name, world, state) {
  const contender = await CONTENDERS[name](world, state);
  const took = {};
  for (const step of Object.keys(STEPS)) took[step] = await timed(contender[step]);
  assert.deepEqual(await world.browser.cookies(), valuesOf(state.cookies));
  assert.deepEqual(valuesOf(contender.exported().cookies), valuesOf(state.cookies));
  assert.deepEqual(contender.exported().local_storage, state.local_storage);
  return took;
}

/** Both contenders, on one new browser: Playwright reads every origin that it has ever seen in one. */
async function compare({ stack, sites, samples }, siteCount, order) {
  const browser = await Chromium.start();
  const states = [];
  // A new browser is still busy starting until its first page has loaded.
  await browser.open(sites.origin('warm-up.test'));
  for (const [turn, name] of order.entries()) {
    const state = stateOfOrigins(times(siteCount, (index) => sites.origin(`site${index}-${turn}.test`, 'https')));
    await browser.reset();
    const took = await takeTurn(name, { stack, browser }, state);
    for (const [step, ms] of Object.entries(took)) samples.add([siteCount, step], name, ms);
    states.push(state);
  }
  // The last origin written is the one most easily lost. Opening it any earlier would add to Playwright's work.
  for (const state of states) {
    const [origin, items] = Object.entries(state.local_storage).at(-1);
    assert.deepEqual(await browser.storage(origin), items);
  }
  await browser.kill();
}

export async function measure({ short }) {
  const { rounds, siteCounts } = short ? SHORT : FULL;
  const names = Object.keys(CONTENDERS);
  const world = { stack: await Stack.start(), sites: await Sites.start(), samples: new Samples() };
  const { samples } = world;

  await inRounds('sync', rounds, async (round) => {
    for (const count of siteCounts) await compare(world, count, round % 2 ? [...names].reverse() : names);
  });
  await world.sites.stop();
  await world.stack.stop();

  printBesidePlaywright(samples, { rounds, siteCounts, steps: STEPS });
}
