import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { reasonsIn } from '../harness/agent.js';
import { useTasks } from '../harness/fixtures.js';
import { cookie, inDays, session } from '../harness/state.js';

describe('a browser that already holds something', () => {
  const world = useTasks();

  const heldBy = async (browser) => ({
    ...(await browser.cookies()),
    ...(await browser.storage(world.sites.origin())),
  });
  const stored = async () => ({ ...(await world.api.cookies()), ...(await world.api.storage())[world.sites.origin()] });
  const login = () => ({ ...session('stored'), local_storage: { [world.sites.origin()]: { token: 'stored' } } });
  const STORED = { sid: 'stored', token: 'stored' };
  const LEFTOVERS = { oldCookie: '1', oldKey: '1' };

  async function leaveStaleState(browser) {
    await browser.setCookies(cookie('sid', 'stale'), cookie('oldCookie', '1'));
    await browser.setStorage(world.sites.origin(), { token: 'stale', oldKey: '1' });
  }

  async function beginOverStaleState(...injectArgs) {
    const task = await world.newTask();
    await world.api.commit(login());
    await leaveStaleState(task.browser);
    return { ...task, injected: await task.agent.begin(...injectArgs) };
  }

  for (const command of ['inject', 'heal']) {
    it(`does not get back from ${command} what a site has rotated or deleted since the first inject`, async () => {
      const { agent, browser } = await world.begunTask(login());
      await browser.setCookies(cookie('sid', 'rotated'));
      await browser.setStorage(world.sites.origin(), { token: null });

      assert.equal((await agent.run(command)).injected, false);

      assert.deepEqual(await heldBy(browser), { sid: 'rotated' });
      await agent.finish();
      assert.deepEqual(await stored(), { sid: 'rotated' });
    });
  }

  it('takes the stored values, and has its leftovers reported and not uploaded', async () => {
    const { agent, browser, injected } = await beginOverStaleState();

    assert.deepEqual(reasonsIn(injected), { oldCookie: 'leftover', oldKey: 'leftover' });
    assert.deepEqual(await heldBy(browser), { ...STORED, ...LEFTOVERS });
    await agent.finishUnchanged();
  });

  it('has a leftover uploaded once the site gives it a new value', async () => {
    const { agent, browser } = await beginOverStaleState();

    await browser.setCookies(cookie('oldCookie', '2'));
    await agent.finish();

    assert.deepEqual(await stored(), { ...STORED, oldCookie: '2' });
  });

  it('has its leftovers uploaded with --adopt', async () => {
    const { agent } = await beginOverStaleState('--adopt');

    await agent.finish();

    assert.deepEqual(await stored(), { ...STORED, ...LEFTOVERS });
  });

  it('has its leftovers deleted with --wipe', async () => {
    const { agent, browser } = await beginOverStaleState('--wipe');

    assert.deepEqual(await heldBy(browser), STORED);
    await agent.finishUnchanged();
  });

  it('loses what the run knows to be deleted', async () => {
    const { agent, browser } = await world.begunTask(login());
    await agent.toolCall(async () => {
      await browser.deleteCookies(cookie('sid', 'stored'));
      await browser.setStorage(world.sites.origin(), { token: null });
    });
    await browser.restart();
    await leaveStaleState(browser);

    await agent.run('heal');

    assert.deepEqual(await heldBy(browser), LEFTOVERS);
    await agent.finish();
    assert.deepEqual(await stored(), {});
  });

  it('does not undo a clear from storage that a resident finds on a first visit', async () => {
    const { agent, browser } = await world.newTask();
    await (await browser.setStorage(world.sites.origin(), { token: 'cleared' })).close();
    const cleared = await world.api.clear();
    await agent.reside();

    await agent.toolCall(() => browser.open(world.sites.origin()));

    assert.deepEqual(reasonsIn(await agent.run('status')), { token: 'leftover' });
    assert.deepEqual(await world.api.snapshot(), cleared);
  });

  for (const [past, restart] of [
    ['in this run of it', false],
    ['on its profile', true],
  ]) {
    it(`does not undo a clear from storage that only an export finds, left ${past}`, async () => {
      const { agent, browser } = await world.newTask();
      await browser.restart();
      await (await browser.setStorage(world.sites.origin(), { token: 'cleared' })).close();
      if (restart) await browser.restart({ keepProfile: true });
      await world.api.clear();
      await agent.begin();

      await browser.open(world.sites.origin());

      assert.deepEqual(reasonsIn(await agent.run('export')), { token: 'leftover' });
      await agent.finishUnchanged();
    });
  }

  it('takes what an export finds for a new login after a clear, once the browser is a new one', async () => {
    const { agent, browser } = await world.newTask();
    await browser.restart();
    await world.api.clear();
    await agent.begin();

    await browser.setStorage(world.sites.origin(), { token: 'new' });
    await agent.finish();

    assert.deepEqual(await world.api.storage(), { [world.sites.origin()]: { token: 'new' } });
  });

  for (const flag of ['--adopt', '--wipe']) {
    it(`follows ${flag} that is given after the leftovers were reported`, async () => {
      const { agent, browser } = await world.newTask();
      const origin = world.sites.origin();
      const left = [{ sid: 'left' }, { token: 'left' }];
      await browser.setCookies(cookie('sid', 'left'));
      await browser.setStorage(origin, left[1]);
      assert.deepEqual(reasonsIn(await agent.begin()), { sid: 'leftover', token: 'leftover' });

      await agent.run('inject', flag);

      assert.deepEqual(reasonsIn(await agent.run('status')), {});
      await agent.finish();
      const expected = flag === '--adopt' ? left : [{}, {}];
      assert.deepEqual([await browser.cookies(), await browser.storage(origin)], expected);
      assert.deepEqual([await world.api.cookies(), (await world.api.storage())[origin] ?? {}], expected);
    });
  }

  it('does not undo a clear from its profile on disk', async () => {
    const { agent, browser } = await world.begunTask(session('1', { expires: inDays(1) }));
    await agent.run('clear');
    await browser.restart({ keepProfile: true });

    assert.deepEqual(reasonsIn(await agent.begin()), { sid: 'leftover' });

    await agent.finishUnchanged();
  });
});
