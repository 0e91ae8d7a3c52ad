import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { readStorage, writeStorage } from '../harness/chromium.js';
import { useTasks } from '../harness/fixtures.js';
import { session, times } from '../harness/state.js';

const AWKWARD = Object.fromEntries([
  ['__proto__', 'a'],
  ['length', 'b'],
  ['getItem', 'c'],
  ['', 'd'],
  ['empty', ''],
  ['nul\0key', 'before\0after'],
  ['lone \ud800', '\udc00 \ud83d'],
  ['text', 'é 登录 😀 \u2028 "\\ </script> ${x}'],
]);

describe('localStorage', () => {
  const world = useTasks();

  for (const [count, bytes] of [
    [200, 20_000],
    [5000, 50],
  ]) {
    it(`is all there once inject has exited, with ${count} values of ${bytes} bytes`, async () => {
      const origin = world.sites.origin();
      const items = Object.fromEntries(times(count, (index) => [`key${index}`, `${index}`.padEnd(bytes, 'x')]));

      const { agent, browser } = await world.begunTask({ local_storage: { [origin]: items } });

      assert.deepEqual(await browser.storage(origin), items);
      await agent.finishUnchanged();
    });
  }

  it('keeps the code units of awkward keys and values', async () => {
    const origin = world.sites.origin();
    const first = await world.begunTask();
    await first.browser.setStorage(origin, AWKWARD);
    await first.agent.finish();
    assert.deepEqual(await world.api.storage(), { [origin]: AWKWARD });

    const second = await world.begunTask();

    assert.deepEqual(await second.browser.storage(origin), AWKWARD);
    await second.agent.finishUnchanged();
  });

  it('is kept apart by scheme and by host', async () => {
    const { sites } = world;
    const origins = [
      sites.origin(),
      sites.origin('a.test', 'https'),
      sites.origin('www.a.test'),
      sites.origin('127.0.0.1'),
    ];

    const { browser } = await world.begunTask({ local_storage: Object.fromEntries(origins.map((at) => [at, { at }])) });

    for (const at of origins) assert.deepEqual(await browser.storage(at), { at });
  });

  it('is exported while the only tab shows an alert', async () => {
    const origin = world.sites.origin();
    const { agent, browser } = await world.begunTask();
    const [page] = browser.context.pages();
    await page.goto(origin);
    const shown = page.waitForEvent('dialog');
    const dismissed = page.evaluate(() => {
      localStorage.token = '1';
      alert('Signed in');
    });
    const dialog = await shown;

    try {
      await agent.finish();
    } finally {
      await dialog.dismiss();
      await dismissed;
    }

    assert.deepEqual(await world.api.storage(), { [origin]: { token: '1' } });
  });

  it('of a top page never mixes with that of the same origin in a cross-site frame', async () => {
    const { sites } = world;
    const origin = sites.origin();
    const embedding = sites.serve(sites.origin('b.test'), { html: `<iframe src="${origin}"></iframe>` });
    const frameIn = async (browser) => (await browser.open(embedding)).frames()[1];
    const first = await world.begunTask();
    await (await first.browser.setStorage(origin, { who: 'top' })).goto('about:blank');
    await writeStorage(await frameIn(first.browser), { who: 'frame', framed: '1' });

    await first.agent.finish();
    assert.deepEqual(await world.api.storage(), { [origin]: { who: 'top' } });

    const { agent, browser } = await world.newTask();
    const frame = await frameIn(browser);
    await agent.begin();
    assert.deepEqual(await readStorage(frame), {});
    assert.deepEqual(await browser.storage(origin), { who: 'top' });
  });

  it("is exported from a same-site frame, a tab's history, and an origin seen before", async () => {
    const { sites } = world;
    const [framed, left, closed] = ['login.a.test', 'b.test', 'c.test'].map((host) => sites.origin(host));
    const { agent, browser } = await world.begunTask();
    const page = await browser.open(closed);
    await agent.run('export');
    await writeStorage(page, { token: 'closed' });
    await page.close();
    const tab = await browser.setStorage(left, { token: 'left' });
    await tab.goto(sites.serve(sites.origin(), { html: `<iframe src="${framed}"></iframe>` }));
    await writeStorage(tab.frames()[1], { token: 'framed' });

    await agent.finish();

    assert.deepEqual(await world.api.storage(), {
      [framed]: { token: 'framed' },
      [left]: { token: 'left' },
      [closed]: { token: 'closed' },
    });
  });

  it('loses the keys that a page removes, and only those', async () => {
    const [origin, other] = ['a.test', 'b.test'].map((host) => world.sites.origin(host));
    const { agent, browser } = await world.begunTask({
      local_storage: { [origin]: { token: '1', theme: 'dark' }, [other]: { token: '1' } },
    });

    await (await browser.setStorage(origin, { token: null })).close();
    await agent.finish();

    assert.deepEqual(await world.api.storage(), { [origin]: { theme: 'dark' }, [other]: { token: '1' } });
  });

  it("over Chromium's quota is reported and stays in the store, and other sites arrive", async () => {
    const [full, other] = ['a.test', 'b.test'].map((host) => world.sites.origin(host));

    const { agent, browser, injected } = await world.begunTask({
      ...session('1'),
      local_storage: { [full]: { cache: 'x'.repeat(6_000_000) }, [other]: { token: '1' } },
    });

    assert.deepEqual(
      injected.skipped.map(({ scope }) => scope),
      [full],
    );
    assert.deepEqual([await browser.cookies(), await browser.storage(other)], [{ sid: '1' }, { token: '1' }]);
    await agent.finishUnchanged();
  });

  it('changes with no effect on the stored sessionStorage of its origin', async () => {
    const origin = world.sites.origin();
    const sessionStorage = { [origin]: { token: 'of-a-tab' } };
    const { agent, browser } = await world.begunTask({ session_storage: sessionStorage });

    await browser.setStorage(origin, { token: '1' });

    assert.equal((await agent.finish()).changes, 1);
    assert.deepEqual((await world.api.snapshot()).state.session_storage, sessionStorage);
  });
});
