import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useTasks } from '../harness/fixtures.js';
import { cookie, session } from '../harness/state.js';
import { assertBecomes, waitFor } from '../harness/wait.js';

const identityOf = ({ writer, sequence, new_state: { cookies } }) => ({ writer, sequence, cookies });

describe('a resident, when things fail', () => {
  const world = useTasks();

  async function assertNextRunIsSignedIn() {
    const { browser } = await world.liveTask();
    assert.equal(await world.bank.use(browser), 'signed in');
  }

  /** A task whose sign-in reached the store, though it never heard so. */
  async function taskWithLostReply() {
    const task = await world.liveTask();
    world.proxy.loseReplies();
    await task.agent.toolCall(() => task.browser.setCookies(cookie('sid', '1')));
    await assertBecomes(() => world.api.cookies(), { sid: '1' });
    return task;
  }

  it('has stored a rotation by itself before its executor is killed', async () => {
    const { api, bank } = world;
    const { browser, resident } = await world.liveTask(bank.newLogin());

    assert.equal(await bank.use(browser), 'signed in');
    await waitFor('the new token to be stored', () => bank.isStoredIn(api));
    await Promise.all([resident.end('SIGKILL'), browser.kill()]);

    await assertNextRunIsSignedIn();
  });

  it('heals a restarted browser, and one whose network service died, with nothing calling it', async () => {
    const { api, bank } = world;
    const { agent, browser } = await world.liveTask(bank.newLogin());

    for (const lose of [() => browser.restart(), () => browser.killNetworkService()]) {
      const stored = await api.snapshot();
      await lose();
      await assertBecomes(() => browser.cookies(), { refresh: bank.token });
      assert.deepEqual(await api.snapshot(), stored);
      assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed in');
    }
  });

  it('lets tools work while the service is down, and loses nothing', async () => {
    const { api, bank, stack } = world;
    const { agent, browser } = await world.liveTask(bank.newLogin());

    await stack.without('authstated', async () => {
      assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed in');
      await browser.restart();
      assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed in');
      assert.ok((await agent.run('status')).unsent > 0);
    });

    await agent.run('export');
    await assertBecomes(async () => (await agent.run('status')).unsent, 0);
    assert.ok(await bank.isStoredIn(api));
  });

  it('lets tools work while the service keeps a commit waiting', async () => {
    const { api, bank, proxy } = world;
    const { agent, browser } = await world.liveTask(bank.newLogin());
    proxy.holdReplies();

    assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed in');
    assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed in');

    assert.equal(proxy.commits.length, 1);
    proxy.mend();
    await assertBecomes(() => bank.isStoredIn(api), true);
  });

  it('leaves its changes for commit when it is stopped while the service is away', async () => {
    const { api, bank, proxy } = world;
    const { agent, browser, resident } = await world.liveTask(bank.newLogin());
    proxy.block();
    await bank.use(browser);

    const { stderr } = await resident.end('SIGTERM');
    proxy.mend();

    assert.match(stderr, /commit/);
    await agent.run('commit');
    assert.ok(await bank.isStoredIn(api));
  });

  it('does not undo a logout by retrying a commit whose reply was lost', async () => {
    const { api, proxy } = world;
    const { agent, browser } = await taskWithLostReply();
    const { version } = await api.commit(
      { observed_scopes: { cookie_domains: ['a.test'] }, tombstones: { cookies: [{ name: 'sid', domain: 'a.test' }] } },
      { base_version: 1, base_state: session('1') },
    );

    proxy.mend();

    await assertBecomes(() => browser.cookies(), {});
    await agent.run('export');
    assert.deepEqual([await api.cookies(), (await api.snapshot()).version], [{}, version]);
  });

  it('sends an unanswered commit again before any other, even after it is killed', async () => {
    const { api, proxy } = world;
    const { agent, browser, resident } = await taskWithLostReply();
    await agent.toolCall(() => browser.setCookies(cookie('sid', '2')));
    await resident.end('SIGKILL');
    proxy.mend();

    await agent.reside();

    await assertBecomes(() => api.cookies(), { sid: '2' });
    await waitFor('the last reply', () => proxy.commits.at(-1).new_state.cookies[0].value === '2');
    const [first, ...repeats] = proxy.commits.slice(0, -1).map(identityOf);
    assert.ok(repeats.length > 0);
    for (const repeat of repeats) assert.deepEqual(repeat, first);
    assert.equal((await api.snapshot()).version, 2);
  });

  it('does not replace a sign-in made elsewhere with a rotation from earlier in an outage', async () => {
    const { api, proxy } = world;
    const { agent, browser } = await world.liveTask(session('1'));
    proxy.block();
    await browser.setCookies(cookie('sid', 'rotated'));
    await waitFor('the commit to be tried again', () => proxy.blocked > 1);
    await api.commit(session('fresh'));

    proxy.mend();
    await agent.run('heal');

    await assertBecomes(() => browser.cookies(), { sid: 'fresh' });
    assert.deepEqual(await api.cookies(), { sid: 'fresh' });
  });

  it('drops its unsent changes to a site that is cleared, and saves the others', async () => {
    const { api, proxy, sites } = world;
    const { agent, browser } = await world.liveTask(session('1'));
    proxy.block();
    await agent.toolCall(() => browser.setCookies(cookie('sid', 'in-flight')));
    await waitFor('a commit', () => proxy.blocked);
    await agent.toolCall(async () => {
      await browser.setCookies(cookie('waiting', '1'), cookie('other', '1', { domain: 'b.test' }));
      await browser.setStorage(sites.origin(), { token: 'waiting' });
    });
    await api.clear('?site=a.test');

    proxy.mend();
    await agent.run('heal');

    await assertBecomes(() => browser.cookies(), { other: '1' });
    await agent.run('export');
    assert.deepEqual([await api.cookies(), await api.storage()], [{ other: '1' }, {}]);
    assert.deepEqual(await browser.storage(sites.origin()), {});
  });

  it('offers its logins again to a database that was restored to an earlier time', async () => {
    const { api, bank, stack } = world;
    const { agent, browser } = await world.liveTask(session('1'));
    await agent.toolCall(() => bank.signIn(browser));
    await stack.sql(
      "DELETE FROM user_auth_sites WHERE user_id = :'user'; DELETE FROM user_auth_states WHERE user_id = :'user'",
      {
        user: api.user,
      },
    );

    await agent.toolCall(() => browser.setCookies(cookie('theme', 'dark')));

    await assertBecomes(() => api.cookies(), { sid: '1', refresh: bank.token, theme: 'dark' });
    await assertNextRunIsSignedIn();
  });
});
