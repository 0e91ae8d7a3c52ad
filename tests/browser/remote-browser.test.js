import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { scratchDir } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { assertStatus } from '../harness/programs.js';
import { cookie, session } from '../harness/state.js';
import { assertBecomes } from '../harness/wait.js';

describe("the user's remote browser and a task", () => {
  const world = useTasks();

  /** Deletes the user's data from a folder that neither works in. */
  const clear = async (...args) => (await world.newAgent()).run('clear', ...args);

  async function assertStoreIsEmpty() {
    assert.deepEqual([await world.api.cookies(), await world.api.storage()], [{}, {}]);
  }

  it('pass a login to the task with stage --flush, and its rotation back', async () => {
    const { bank } = world;
    const remote = await world.liveTask();
    const { agent, browser } = await world.newTask();

    await bank.signIn(remote.browser);
    const { stderr } = assertStatus(
      await agent.with({ browser: remote.browser }).try('stage', '--flush', remote.agent.dir),
      0,
    );
    assert.equal(stderr, '');
    await agent.run('inject');
    assert.equal(await bank.use(browser), 'signed in');
    await agent.finish();

    await assertBecomes(() => remote.browser.cookies(), { refresh: bank.token });
    assert.equal(await remote.agent.toolCall(() => bank.use(remote.browser)), 'signed in');
  });

  it('pass a login to the task with stage --flush when the remote browser has no resident', async () => {
    const { bank } = world;
    const remote = await world.begunTask();
    const { agent, browser } = await world.newTask();
    await remote.browser.open(bank.signInUrl);

    await agent.with({ browser: remote.browser }).run('stage', '--flush', remote.agent.dir);
    await agent.run('inject');

    assert.equal(await bank.use(browser), 'signed in');
    await remote.agent.finishUnchanged();
  });

  it('go on with what is stored, and a warning, when the flush fails', async () => {
    const { agent, browser } = await world.newTask();
    const remote = await world.liveTask(session('1'));
    await remote.browser.kill();

    for (const dir of [remote.agent.dir, scratchDir()]) {
      const { stdout, stderr } = assertStatus(
        await agent.with({ browser: remote.browser }).try('stage', '--flush', dir),
        0,
      );
      assert.equal(stdout, '1\n');
      assert.match(stderr, /flush/);
    }

    await agent.run('inject');
    assert.deepEqual(await browser.cookies(), { sid: '1' });
  });

  it('are both signed out by a clear, which stays, and can sign in afresh', async () => {
    const { api, bank } = world;
    const tasks = [await world.liveTask(bank.newLogin()), await world.liveTask()];
    for (const { agent, browser } of tasks) assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed in');
    await tasks[1].browser.setCookies(cookie('unsent', '1'));

    await clear();

    for (const { agent, browser } of tasks) {
      await assertBecomes(() => browser.cookies(), {});
      assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed out');
    }
    await assertStoreIsEmpty();
    await tasks[0].agent.toolCall(() => bank.signIn(tasks[0].browser));
    assert.ok(await bank.isStoredIn(api));
  });

  it('do not undo a clear when the task works from files', async () => {
    const { bank } = world;
    const remote = await world.liveTask(bank.newLogin());
    const { agent, browser } = await world.begunTask();
    await bank.use(browser);

    await remote.agent.run('clear');

    assert.equal((await agent.finish()).outcome, 'cleared');
    assert.equal(await remote.agent.toolCall(() => bank.use(remote.browser)), 'signed out');
    await remote.resident.stop();
    await assertStoreIsEmpty();
  });

  it('do not undo a clear made while the resident was stopped', async () => {
    const { bank } = world;
    const { agent, browser, resident } = await world.liveTask(bank.newLogin());
    await bank.use(browser);
    await resident.stop();
    await bank.use(browser);

    await clear();
    await agent.reside();

    assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed out');
    await assertStoreIsEmpty();
  });

  it('lose one site, its subdomains too, to clear --site, and keep the others', async () => {
    const { api, bank, sites } = world;
    const { agent, browser } = await world.liveTask(bank.newLogin());
    await agent.toolCall(async () => {
      await browser.setCookies(cookie('sid', '1', { domain: '.a.test' }));
      await browser.setStorage(sites.origin('www.a.test'), { token: '1' });
    });

    await clear('--site', 'a.test');

    assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed in');
    assert.deepEqual(await browser.storage(sites.origin('www.a.test')), {});
    assert.deepEqual(
      [await browser.cookies(), await api.cookies()],
      [{ refresh: bank.token }, { refresh: bank.token }],
    );
  });
});
