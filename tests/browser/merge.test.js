import assert from 'node:assert/strict';
import { beforeEach, describe, it } from 'node:test';
import { reasonsIn } from '../harness/agent.js';
import { useTasks } from '../harness/fixtures.js';
import { cookie, inDays, session } from '../harness/state.js';

describe('two tasks that start with sid=1', () => {
  const world = useTasks();
  let a, b;

  beforeEach(async () => {
    a = await world.begunTask(session('1', { expires: inDays(1) }));
    b = await world.begunTask();
  });

  async function commitSid({ agent, browser }, value) {
    await browser.setCookies(cookie('sid', value));
    assert.equal((await agent.finish()).outcome, 'committed');
  }

  async function logOut({ agent, browser }) {
    await browser.visit(world.sites.settingCookies(world.sites.origin(), 'sid=; Max-Age=0'));
    return agent.finish();
  }

  it("keep B's rotation when A commits other changes with sid untouched", async () => {
    await commitSid(b, '2');

    await a.browser.setCookies(cookie('theme', 'dark'));
    await a.agent.finish();

    assert.deepEqual(await world.api.cookies(), { sid: '2', theme: 'dark' });
  });

  it("keep B's rotation when A commits only a later expiry", async () => {
    await commitSid(b, '2');

    await a.browser.setCookies(cookie('sid', '1', { expires: inDays(30) }));
    await a.agent.finish();

    assert.deepEqual(await world.api.cookies(), { sid: '2' });
  });

  it("store A's later expiry when B has changed nothing", async () => {
    const expires = inDays(30);
    await a.browser.setCookies(cookie('sid', '1', { expires }));

    await a.agent.finish();
    await b.agent.finishUnchanged();

    assert.equal((await world.api.snapshot()).state.cookies[0].expires, expires);
  });

  it("keep B's rotation when the site throws A out, and tell A", async () => {
    await commitSid(b, '2');

    const report = await logOut(a);

    assert.deepEqual(reasonsIn(report), { sid: 'newer_value' });
    assert.deepEqual(await world.api.cookies(), { sid: '2' });
  });

  it('stay logged out when A logs out and the idle B then commits', async () => {
    await logOut(a);

    await b.agent.finishUnchanged();

    assert.deepEqual(await world.api.cookies(), {});
  });

  it('leave the store empty when the user clears it while they run', async () => {
    await a.browser.setCookies(cookie('sid', '2'));
    const cleared = await world.api.clear();

    assert.equal((await a.agent.finish()).outcome, 'cleared');

    assert.deepEqual(await world.api.snapshot(), cleared);
    assert.equal((await a.agent.run('commit')).outcome, 'no_files');
  });

  it('leave a site empty when the user clears it while they run, and save the others', async () => {
    await a.browser.setCookies(cookie('sid', '2'), cookie('other', '1', { domain: 'b.test' }));
    await world.api.clear('?site=a.test');

    assert.deepEqual(reasonsIn(await a.agent.finish()), { sid: 'site_cleared' });

    assert.deepEqual(await world.api.cookies(), { other: '1' });
  });

  it("keep B's value when A retries a commit whose reply was lost", async () => {
    const { api, proxy } = world;
    const agent = a.agent.through(proxy);
    await a.browser.setCookies(cookie('sid', 'from-a'));
    await agent.run('export', '--final');
    proxy.loseReplies();
    await agent.refuse(/service/, 'commit');
    assert.deepEqual(await api.cookies(), { sid: 'from-a' });
    await commitSid(b, 'from-b');
    const stored = await api.snapshot();

    proxy.mend();
    await agent.run('commit');

    assert.deepEqual(await api.snapshot(), stored);
  });

  it("keep B's fresh sign-in when A commits an older rotation after it", async () => {
    await a.browser.setCookies(cookie('sid', 'rotated'));
    await a.agent.run('export');
    // An age is only as exact as a request is quick, so the sign-in comes a whole browser start later.
    await b.browser.restart();
    await b.agent.run('heal');
    await commitSid(b, 'fresh');

    assert.deepEqual(reasonsIn(await a.agent.finish()), { sid: 'newer_value' });

    assert.deepEqual(await world.api.cookies(), { sid: 'fresh' });
  });

  it("take A's change when it is the later one", async () => {
    await commitSid(b, 'earlier');

    await commitSid(a, 'later');

    assert.deepEqual(await world.api.cookies(), { sid: 'later' });
  });

  it("both keep their keys in one origin's storage", async () => {
    const origin = world.sites.origin();
    await a.browser.setStorage(origin, { a: '1' });
    await b.browser.setStorage(origin, { b: '1' });

    await Promise.all([a.agent.finish(), b.agent.finish()]);

    assert.deepEqual(await world.api.storage(), { [origin]: { a: '1', b: '1' } });
  });
});
