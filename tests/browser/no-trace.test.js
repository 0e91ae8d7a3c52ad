import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useTasks } from '../harness/fixtures.js';
import { session } from '../harness/state.js';
import { assertBecomes } from '../harness/wait.js';

describe('inject and export', () => {
  const world = useTasks();

  async function taskWithStoredSites(count) {
    await world.api.commit({ ...session('1'), local_storage: world.sites.storageOfMany(count, { token: '1' }) });
    return world.newTask();
  }

  it("send a site no request, and show the task's client no tab, request or change of focus", async () => {
    const { sites } = world;
    const { agent, browser } = await taskWithStoredSites(3);
    const watch = 'seen = []; onblur = onfocus = document.onvisibilitychange = (event) => seen.push(event.type)';
    const page = await browser.open(sites.running(sites.origin('site0.test'), watch));
    const targets = () => Promise.all(['page', 'other'].map((type) => browser.targets(type)));
    const [before, requests, noticed] = [await targets(), [...sites.requests], []];
    await page.evaluate(() => window.seen.splice(0));
    const notice = (subject) => noticed.push(subject.url());
    browser.context.on('page', notice).on('request', notice);

    assert.equal((await agent.begin()).storage_keys, 3);
    await agent.finishUnchanged();

    browser.context.off('request', notice);
    assert.deepEqual(sites.requests, requests);
    assert.deepEqual(noticed, []);
    assert.deepEqual(await page.evaluate(() => window.seen), []);
    await assertBecomes(targets, before);
  });

  it("do not run a site's service worker", async () => {
    const { api, sites } = world;
    const origin = sites.origin('localhost');
    const { agent, browser } = await world.newTask();
    await sites.installWorker(browser, origin, '<script>localStorage.hijacked = 1</script>');
    await api.commit({ local_storage: { [origin]: { token: '1' } } });
    const requests = [...sites.requests];

    assert.deepEqual((await agent.begin()).skipped, []);
    await agent.finishUnchanged();

    assert.deepEqual(sites.requests, requests);
    assert.deepEqual(await browser.storage(origin), { token: '1', hijacked: '1' });
  });

  it('let the client load real pages of the same sites meanwhile', async () => {
    const { sites } = world;
    const { agent, browser } = await taskWithStoredSites(8);
    const url = sites.serve(sites.origin('site7.test'), { html: '<title>real</title>' });
    let working = true;

    const task = agent.begin().then(() => agent.finishUnchanged());
    const browse = async () => {
      do assert.equal(await browser.visit(url), 'real');
      while (working);
    };

    await Promise.all([task.finally(() => (working = false)), browse()]);
  });

  it('read every site, its own too, past a frozen tab', async () => {
    const [frozen, other] = ['a.test', 'b.test'].map((host) => world.sites.origin(host));
    const { agent, browser } = await world.begunTask();
    await browser.setStorage(other, { token: 'other' });
    const page = await browser.setStorage(frozen, { token: 'frozen' });
    await page.evaluate(() => {
      setTimeout(() => {
        for (;;);
      });
    });

    await agent.finish().finally(() => browser.kill());

    assert.deepEqual(await world.api.storage(), { [frozen]: { token: 'frozen' }, [other]: { token: 'other' } });
  });
});
