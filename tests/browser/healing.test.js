import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useTasks } from '../harness/fixtures.js';
import { assertRefusal, assertStatus } from '../harness/programs.js';
import { cookie, session } from '../harness/state.js';
import { waitFor } from '../harness/wait.js';

const LOSSES = {
  'a fresh browser takes the port': (browser) => browser.restart(),
  'the network service is killed': (browser) => browser.killNetworkService(),
};

describe('a browser that loses its state', () => {
  const world = useTasks();

  /** Enough sites that a command can be caught between its first and its last. */
  const manySites = () => ({ ...session('1'), local_storage: world.sites.storageOfMany(12, { token: '1' }) });

  /** Runs a command, holding it still for `action` once it has opened a hidden tab. `action` gets that tab's id. */
  async function interrupt({ agent, browser }, args, action) {
    const earlier = await browser.targets('other');
    const running = agent.start(...args, '--json');
    const tab = await waitFor('a hidden tab', async () =>
      (await browser.targets('other')).find((id) => !earlier.includes(id)),
    );
    running.kill('SIGSTOP');
    await action(tab).finally(() => running.kill('SIGCONT'));
    return running.ended;
  }

  for (const [loss, lose] of Object.entries(LOSSES)) {
    for (const command of ['heal', 'export']) {
      it(`gets it back from ${command} when ${loss}, and nothing is deleted`, async () => {
        const { agent, browser } = await world.begunTask(world.bank.newLogin());
        await lose(browser);
        assert.deepEqual(await browser.cookies(), {});

        assert.equal((await agent.run(command)).injected, true);

        await agent.finishUnchanged();
        assert.equal(await world.bank.use(browser), 'signed in');
      });
    }
  }

  it('gets its storage back when the storage service is killed, and nothing is deleted', async () => {
    const { agent, browser } = await world.begunTask(world.bank.newLogin());

    await browser.killStorageService();

    await agent.finishUnchanged();
    assert.equal(await world.bank.use(browser), 'signed in');
  });

  it('gets back what the run has made of it, not what the run began with', async () => {
    const origin = world.sites.origin();
    const { agent, browser } = await world.begunTask({
      cookies: [cookie('sid', '1'), cookie('gone', '1')],
      local_storage: { [origin]: { token: '1', gone: '1' } },
    });
    const expected = [{ sid: '2' }, { token: '2' }];
    await agent.toolCall(async () => {
      await browser.visit(world.sites.settingCookies(origin, 'sid=2', 'gone=; Max-Age=0'));
      await browser.setStorage(origin, { token: '2', gone: null });
    });

    await browser.restart();
    await agent.run('heal');

    assert.deepEqual([await browser.cookies(), await browser.storage(origin)], expected);
    await agent.finish();
    assert.deepEqual([await world.api.cookies(), (await world.api.storage())[origin]], expected);
  });

  it('is healed when the network service dies in the middle of an export', async () => {
    const task = await world.begunTask(manySites());

    const result = await interrupt(task, ['export'], () => task.browser.killNetworkService());

    assert.equal(JSON.parse(assertStatus(result, 0).stdout).injected, true);
    assert.deepEqual(await task.browser.cookies(), { sid: '1' });
    await task.agent.finishUnchanged();
  });

  it('causes no deletion by dying in the middle of an inject', async () => {
    const task = await world.newTask();
    await world.api.commit(manySites());
    await task.agent.run('stage');

    assertRefusal(await interrupt(task, ['inject', '--wait', '1'], () => task.browser.kill()), 1, /browser/);
    await task.browser.launch();

    await task.agent.finishUnchanged();
  });

  it('causes no deletion when an export cannot read its storage', async () => {
    const task = await world.begunTask(manySites());

    const result = await interrupt(task, ['export'], (targetId) =>
      task.browser.send('Target.closeTarget', { targetId }),
    );

    assertStatus(result, 0);
    assert.equal((await task.agent.run('commit')).outcome, 'unchanged');
  });

  for (const command of ['heal', 'export']) {
    it(`is injected by ${command} if that was never done`, async () => {
      const { agent, browser } = await world.newTask();
      await world.api.commit(session('1'));
      await agent.run('stage');

      assert.equal((await agent.run(command)).injected, true);

      assert.deepEqual(await browser.cookies(), { sid: '1' });
      await agent.finishUnchanged();
    });
  }
});
