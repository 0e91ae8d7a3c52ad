// What the tests of a `describe` block share. Call these inside the block.
import { after, afterEach, before, beforeEach } from 'node:test';
import { Agent } from './agent.js';
import { Bank } from './bank.js';
import { Chromium } from './chromium.js';
import { FaultyProxy } from './proxy.js';
import { Resident } from './resident.js';
import { Sites } from './sites.js';
import { Stack } from './stack.js';

/** One `stack` for the block, and for each test an `api` with a new user. */
export function useStack(options) {
  const world = {};
  before(async () => {
    world.stack = await Stack.start(options);
  });
  beforeEach(() => {
    world.api = world.stack.newUser();
  });
  after(() => world.stack?.stop());
  return world;
}

/**
 * useStack(), and for each test new `sites` with a `bank`, a `proxy` in front of the service, and `newTask()`, which
 * gives {agent, browser}: an empty work folder and an empty browser. Browsers are slow to start, so tests hand them on.
 */
export function useTasks(options) {
  const world = useStack(options);
  const browsers = [];
  let taken;

  world.newTask = async () => {
    const index = taken++;
    if (browsers[index]) await browsers[index].reset();
    else browsers[index] = await Chromium.start();
    return { agent: new Agent({ api: world.api, browser: browsers[index] }), browser: browsers[index] };
  };

  /** A task that has staged and injected the user's state, to which `stored` is added first. */
  world.begunTask = async (stored) => {
    if (stored) await world.api.commit(stored);
    const task = await world.newTask();
    return { ...task, injected: await task.agent.begin() };
  };

  /** A task with a `resident`, which reaches the service through the proxy. `stored` is as for begunTask(). */
  world.liveTask = async (stored) => {
    if (stored) await world.api.commit(stored);
    const { agent, browser } = await world.newTask();
    const proxied = agent.through(world.proxy);
    return { agent: proxied, browser, resident: await proxied.reside() };
  };

  /** An agent for commands that reach no browser, or that start their own. */
  world.newAgent = async () => new Agent({ api: world.api, browser: await Chromium.absent() });

  beforeEach(async () => {
    taken = 0;
    world.sites = await Sites.start();
    world.bank = new Bank(world.sites);
    world.proxy = await FaultyProxy.start(world.stack.url);
  });
  afterEach(async () => {
    world.proxy.mend();
    await Resident.stopAll().finally(() => Promise.all([world.sites.stop(), world.proxy.stop()]));
  });
  after(() => Promise.all(browsers.map((browser) => browser.kill())));
  return world;
}
