// Moving a whole state into a running Chromium and out again: cdp-agent with no resident process, and its peers.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { peerAgentBrowser, startAgentBrowser } from '../harness/agent-browser.js';
import { Agent } from '../harness/agent.js';
import { Chromium } from '../harness/chromium.js';
import { readText, scratchDir } from '../harness/files.js';
import { Sites } from '../harness/sites.js';
import { Stack } from '../harness/stack.js';
import { times, valuesOf } from '../harness/state.js';
import { Samples, countsIn, inRounds, leadOver, printBesidePeers, timed } from './figures.js';
import { addGoal } from './goals.js';
import { asPlaywrightState, stateOfOrigins, storageOfPlaywright } from './states.js';

// The number of rounds for each number of sites.
const FULL = new Map([
  [10, 3],
  [50, 4],
  [200, 1],
]);
const SHORT = new Map([[10, 1]]);
const STEPS = { inject: 'inject / setStorageState / state load', export: 'export / storageState / state save' };

// agent-browser waits half a second at each site that it loads. So it has one round, and loads no more than this.
const MAX_LOADED_SITES = 50;

const fromPlaywright = (read) => ({ cookies: read.cookies, local_storage: storageOfPlaywright(read) });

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
      exported: () => fromPlaywright(read),
    };
  },

  async 'agent-browser'(world, state) {
    const { browser } = world;
    const origins = Object.keys(state.local_storage);
    const loads = origins.length <= MAX_LOADED_SITES;
    const [given, saved] = ['given.json', 'saved.json'].map((name) => path.join(scratchDir(), name));

    fs.writeFileSync(given, JSON.stringify(asPlaywrightState(state)));
    // It works in an ordinary tab, whose navigations Playwright would slow down.
    await browser.detach();
    if (!loads) await (await CONTENDERS['cdp-agent'](world, state)).inject();
    const { command, stop } = await startAgentBrowser(browser, peerAgentBrowser());
    return {
      inject: loads && (() => command('state', 'load', given)),
      // It saves only the origins that it has been told to open.
      async beforeExport() {
        for (const origin of origins) await command('open', origin);
      },
      export: () => command('state', 'save', saved),
      exported: () => fromPlaywright(JSON.parse(readText(saved))),
      stop: () => stop().then(() => browser.attach()),
    };
  },
};

/** Gives the milliseconds of each step, once the contender has read back all that it was given. */
async function takeTurn(name, world, state) {
  const contender = await CONTENDERS[name](world, state);
  const took = {};
  if (contender.inject) took.inject = await timed(contender.inject);
  await contender.beforeExport?.();
  took.export = await timed(contender.export);
  await contender.stop?.();
  assert.deepEqual(await world.browser.cookies(), valuesOf(state.cookies));
  assert.deepEqual(valuesOf(contender.exported().cookies), valuesOf(state.cookies));
  assert.deepEqual(contender.exported().local_storage, state.local_storage);
  return took;
}

/** The contenders, on one new browser: Playwright reads every origin that it has ever seen in one. */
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
  const rounds = short ? SHORT : FULL;
  const world = { stack: await Stack.start(), sites: await Sites.start(), samples: new Samples() };

  await inRounds('sync', Math.max(...rounds.values()), async (round) => {
    const order = round % 2 ? ['Playwright', 'cdp-agent'] : ['cdp-agent', 'Playwright'];
    if (round === 0) order.push('agent-browser');
    for (const count of countsIn(round, rounds)) await compare(world, count, order);
  });
  await world.sites.stop();
  await world.stack.stop();

  const peers = ['Playwright', 'agent-browser'];
  printBesidePeers(world.samples, { peers, rounds, steps: STEPS });
  for (const step of rounds.has(50) ? Object.keys(STEPS) : []) {
    addGoal(`Sync, 50 sites: ${step} without run`, leadOver(peers, world.samples, [50, step]), 2);
  }
}
