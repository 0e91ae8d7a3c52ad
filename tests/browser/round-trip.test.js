import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useTasks } from '../harness/fixtures.js';
import { assertStatus } from '../harness/programs.js';
import { cookie, session, valuesOf } from '../harness/state.js';

describe('a login, from task to task', () => {
  const world = useTasks();

  it('outlives the browser that made it, and so do its rotation and its end', async () => {
    const { bank } = world;
    const { agent, browser } = await world.begunTask();
    const startNextTask = async () => {
      assert.equal((await agent.finish()).outcome, 'committed');
      await browser.restart();
      await agent.begin();
    };

    await browser.open(bank.signInUrl);
    await startNextTask();
    assert.equal(await bank.use(browser), 'signed in');
    await startNextTask();
    assert.equal(await bank.use(browser), 'signed in');
    await bank.signOut(browser);
    await startNextTask();

    assert.equal(await bank.use(browser), 'signed out');
  });

  it("keeps every cookie's attributes, and cookies of one name apart", async () => {
    const { sites } = world;
    const jarOf = async (browser) => (await browser.cookieJar()).sort((a, b) => a.value.localeCompare(b.value));
    const lines = [
      'sid=host',
      'sid=domain; Domain=a.test',
      'sid=path; Path=/account',
      'sid=partitioned; Secure; SameSite=None; Partitioned',
      '__Host-id=prefixed; Secure; Path=/; HttpOnly; SameSite=Strict; Priority=High; Max-Age=3600',
      'text="quoted, \xc3\xa9"; SameSite=Lax',
    ];
    const first = await world.begunTask();
    await first.browser.visit(sites.settingCookies(sites.origin('a.test', 'https'), ...lines));
    await first.agent.finish();

    const second = await world.begunTask();

    assert.equal(second.injected.cookies, lines.length);
    assert.deepEqual(await jarOf(second.browser), await jarOf(first.browser));

    await second.browser.deleteCookies((await jarOf(second.browser)).find(({ value }) => value === 'partitioned'));
    assert.equal((await second.agent.finish()).changes, 1);
    const stored = (await world.api.snapshot()).state.cookies.filter(({ name }) => name === 'sid');
    assert.deepEqual(stored.map(({ value }) => value).sort(), ['domain', 'host', 'path']);
  });

  it('is not committed again by a task that only looks', async () => {
    const origin = world.sites.origin();
    const { agent, browser } = await world.begunTask({ ...session('1'), local_storage: { [origin]: { token: '1' } } });

    assert.deepEqual(await world.sites.cookiesSentBy(browser), ['sid=1']);
    assert.deepEqual(await browser.storage(origin), { token: '1' });

    await agent.finishUnchanged();
  });

  it('is committed as the entries that changed, and no others', async () => {
    const origin = world.sites.origin();
    const { agent, browser } = await world.begunTask({
      cookies: [cookie('sid', '1'), cookie('idle', '1')],
      local_storage: { [origin]: { token: '1', idle: '1' } },
    });
    await browser.setCookies(cookie('sid', '2'));
    await browser.setStorage(origin, { token: '2' });

    await agent.through(world.proxy).finish();

    const [{ base_state: base, new_state: changed }] = world.proxy.commits;
    assert.deepEqual([valuesOf(base.cookies), base.local_storage], [{ sid: '1' }, { [origin]: { token: '1' } }]);
    assert.deepEqual([valuesOf(changed.cookies), changed.local_storage], [{ sid: '2' }, { [origin]: { token: '2' } }]);
  });

  it('is counted in the report of each step', async () => {
    const { api, sites } = world;
    const { agent, browser } = await world.newTask();
    await api.commit({ ...session('1'), local_storage: { [sites.origin()]: { a: '1', b: '2' } } });
    const counts = { cookies: 1, storage_keys: 2, skipped: [], base_version: 1, resident: false };

    assert.equal(assertStatus(await agent.try('stage'), 0).stdout, '1\n');
    assert.deepEqual(await agent.run('inject'), { ...counts, unsent: 0, injected: true, changes: 0 });
    await browser.setCookies(cookie('sid', '2'));
    assert.deepEqual(await agent.run('export'), { ...counts, unsent: 1, injected: false, changes: 1 });
    assert.deepEqual(await agent.run('status'), { ...counts, unsent: 1 });
    assert.deepEqual(await agent.run('commit'), { outcome: 'committed', version: 2, changes: 1, skipped: [] });
  });

  it("stays within its user's profile", async () => {
    const { api } = world;
    const work = api.with({ profile: 'work' });
    const { agent, browser } = await world.newTask();
    await api.commit(session('private'));

    await agent.with({ api: work }).begin();
    assert.deepEqual(await browser.cookies(), {});
    await browser.setCookies(cookie('sid', 'work'));
    await agent.with({ api: work }).finish();

    assert.deepEqual([await api.cookies(), await work.cookies()], [{ sid: 'private' }, { sid: 'work' }]);
  });

  it('reaches a browser that is given by its WebSocket address', async () => {
    const { agent, browser } = await world.newTask();
    const { webSocketDebuggerUrl: url } = await (await fetch(`${browser.url}/json/version`)).json();
    await world.api.commit(session('1'));

    await agent.with({ browser: { url } }).begin();

    assert.deepEqual(await browser.cookies(), { sid: '1' });
  });

  it('is cleared by site, by profile, or from every profile', async () => {
    const { api } = world;
    const work = api.with({ profile: 'work' });
    const { agent } = await world.newTask();
    const state = { cookies: [cookie('a', '1', { domain: 'www.a.test' }), cookie('b', '1', { domain: 'b.test' })] };
    const stored = () => Promise.all([api.cookies(), work.cookies()]);
    await Promise.all([api.commit(state), work.commit(state)]);

    assert.deepEqual(await agent.run('clear', '--site', 'a.test'), { version: 2 });
    assert.deepEqual(await stored(), [{ b: '1' }, { a: '1', b: '1' }]);
    await agent.run('clear');
    assert.deepEqual(await stored(), [{}, { a: '1', b: '1' }]);
    await agent.run('clear', '--all-profiles');
    assert.deepEqual(await stored(), [{}, {}]);
  });
});
