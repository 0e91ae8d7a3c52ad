import assert from 'node:assert/strict';
import { beforeEach, describe, it } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { reasonsIn } from '../harness/agent.js';
import { readStorage, titleAt, writeStorage } from '../harness/chromium.js';
import { useTasks } from '../harness/fixtures.js';
import { cookie, times } from '../harness/state.js';
import { assertBecomes, waitFor } from '../harness/wait.js';

/** Longer than a resident goes without asking for the others' changes and answering them. */
const QUIET_MS = 3500;

describe('two browsers with residents', () => {
  const world = useTasks();
  let a, b;

  beforeEach(async () => {
    a = await world.liveTask();
    b = await world.liveTask();
  });

  const use = ({ agent, browser }) => agent.toolCall(() => world.bank.use(browser));
  const inTurn = (rounds) => times(rounds, () => [a, b]).flat();

  async function openInBoth(url) {
    for (const task of [a, b]) task.page = await task.agent.toolCall(() => task.browser.open(url));
  }

  it('share a login, each rotation of its single-use token, and a logout', async () => {
    const { api, bank } = world;
    await a.agent.toolCall(() => bank.signIn(a.browser));

    for (const task of inTurn(3)) {
      assert.equal(await use(task), 'signed in');
      assert.ok(await bank.isStoredIn(api));
    }

    await b.agent.toolCall(() => bank.signOut(b.browser));
    assert.equal(await use(a), 'signed out');
    assert.deepEqual([await api.cookies(), await api.storage()], [{}, {}]);
  });

  it('share a login and a logout with an open tab when nothing calls them, and commit each once', async () => {
    const { bank, proxy } = world;
    const page = await b.browser.open(bank.origin);
    const held = async () => [await b.browser.cookies(), await readStorage(page)];

    await bank.signIn(a.browser);
    await assertBecomes(held, [{ refresh: bank.token }, { refresh: bank.token }]);
    await bank.signOut(a.browser);
    await assertBecomes(held, [{}, {}]);

    await b.resident.stop();
    assert.equal(new Set(proxy.commits.map(({ writer }) => writer)).size, 1);
  });

  it("keep a change of their own that is not exported yet when they take the other's", async () => {
    await a.agent.toolCall(() => a.browser.setCookies(cookie('sid', 'older'), cookie('a', '1')));
    await b.browser.setCookies(cookie('sid', 'newer'));

    await b.agent.toolCall(() => {});

    const expected = { sid: 'newer', a: '1' };
    assert.deepEqual([await b.browser.cookies(), await world.api.cookies()], [expected, expected]);
  });

  // Each gives the reply of a page that keeps `state` and leaves for `next`, and the script that reads it again.
  for (const [place, keeping, reading] of [
    [
      'a cookie',
      (state, next) => ({ status: 302, headers: { 'Set-Cookie': `state=${state}`, Location: next } }),
      '/state=(\\d+)/.exec(document.cookie)[1]',
    ],
    [
      'a cookie of any name, which the address repeats',
      (state, next) => ({
        status: 302,
        headers: { 'Set-Cookie': `tx=${state}`, Location: `${next}?client_id=app&state=${state}` },
      }),
      '/tx=(\\d+)/.exec(document.cookie)[1]',
    ],
    [
      'storage',
      (state, next) => ({ html: `<script>localStorage.state = ${state}; location.replace('${next}')</script>` }),
      'localStorage.state',
    ],
  ]) {
    it(`both finish signing in to one site at once, each with its own state in ${place}`, async () => {
      const { sites } = world;
      const callback = sites.running(sites.origin(), `document.title = ${reading}`);
      const consent = sites.serve(sites.origin('provider.test'), { html: `<a href="${callback}">Allow</a>` });
      for (const [state, task] of [a, b].entries()) {
        await task.agent.toolCall(async () => {
          task.page = await task.browser.context.newPage();
          await task.page.goto(sites.serve(sites.origin(), keeping(state, consent)), { waitUntil: 'commit' });
          await task.page.waitForURL((url) => url.href.split('?')[0] === consent);
        });
      }
      await world.api.commit({ cookies: [cookie('theme', 'dark')] });

      for (const [state, { agent, browser, page }] of [a, b].entries()) {
        await agent.toolCall(async () => {
          assert.equal((await browser.cookies()).theme, 'dark');
          await Promise.all([page.waitForURL(callback), page.click('a')]);
          assert.equal(await page.title(), `${state}`);
        });
      }
    });
  }

  it('share a token that is rotated in the same step as a redirect to another site', async () => {
    const { sites } = world;
    const landing = sites.serve(sites.origin('b.test'), {});
    const sent = [];
    const rotating = sites.serve(sites.origin(), ({ headers }) => ({
      status: 302,
      headers: { 'Set-Cookie': `sid=${sent.push(headers.cookie)}`, Location: landing },
    }));
    await openInBoth(landing);

    for (const { agent, page } of inTurn(3)) await agent.toolCall(() => titleAt(page, rotating));

    assert.deepEqual(sent, [undefined, 'sid=1', 'sid=2', 'sid=3', 'sid=4', 'sid=5']);
  });

  it('share a token that their open pages rotate in turn, with no navigation', async () => {
    await openInBoth(world.sites.origin());

    for (const [turn, { agent, page }] of inTurn(5).entries()) {
      await agent.toolCall(async () => {
        assert.equal((await readStorage(page)).token ?? '0', `${turn}`);
        await writeStorage(page, { token: `${turn + 1}` });
      });
    }
  });

  it('stop committing a key that their pages rewrite in answer to each other, and report it', async () => {
    const { api, sites } = world;
    const version = async () => (await api.snapshot()).version;
    await openInBoth(
      sites.running(sites.origin(), "onstorage = ({ key }) => key === 'tick' && (localStorage.tick = Math.random())"),
    );

    await writeStorage(a.page, { tick: 'first' });

    const reported = async ({ agent }) => reasonsIn(await agent.run('status')).tick === 'echo';
    await waitFor('an echo to be reported', async () => (await reported(a)) || (await reported(b)) || pause(300));
    await waitFor('the commits to stop', async () => (await version()) === (await pause(QUIET_MS).then(version)));
    await a.agent.toolCall(() => writeStorage(a.page, { token: '1' }));
    assert.equal((await b.agent.toolCall(() => readStorage(b.page))).token, '1');
  });
});
