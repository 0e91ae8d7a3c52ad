import assert from 'node:assert/strict';
import { beforeEach, describe, it } from 'node:test';
import { useTasks } from '../harness/fixtures.js';

const AWKWARD = '"]); throw 1; // </script> \u2028 \ud800 ${x}';

describe('sessionStorage', () => {
  const world = useTasks();
  let origin, showing;
  beforeEach(() => {
    origin = world.sites.origin();
    showing = world.sites.running(origin, 'document.title = sessionStorage.token ?? "signed out"');
  });

  const stored = async () => (await world.api.snapshot()).state.session_storage?.[origin] ?? {};
  const store = (items) => world.api.commit({ session_storage: { [origin]: items } });

  async function liveTask(...flags) {
    const task = await world.newTask();
    await task.agent.reside(...flags);
    return task;
  }

  it('carries a login to the next browser before its first script, and a logout too', async () => {
    const first = await liveTask('--session-storage');
    await first.agent.toolCall(() => first.browser.open(world.sites.running(origin, 'sessionStorage.token = "1"')));
    assert.deepEqual(await stored(), { token: '1' });

    const { agent, browser } = await liveTask('--session-storage');
    const page = await agent.toolCall(() => browser.open(showing));
    assert.equal(await page.title(), '1');
    await agent.toolCall(() => page.evaluate('sessionStorage.clear()').then(() => page.reload()));

    assert.deepEqual([await page.title(), await stored()], ['signed out', {}]);
  });

  it('keeps a token that the first script rotates, and text that looks like script', async () => {
    await store({ token: '1', [AWKWARD]: AWKWARD });
    const { agent, browser } = await liveTask('--session-storage');

    await agent.toolCall(() => browser.open(world.sites.running(origin, 'sessionStorage.token += "+"')));

    assert.deepEqual(await stored(), { token: '1+', [AWKWARD]: AWKWARD });
  });

  it('is not deleted by leaving the origin, by a redirect through it, or by closing the tab', async () => {
    await store({ token: '1' });
    const { agent, browser } = await liveTask('--session-storage');
    const elsewhere = world.sites.running(world.sites.origin('b.test'), 'document.title = sessionStorage.length');
    const redirect = world.sites.serve(origin, { status: 302, headers: { Location: elsewhere } });

    const page = await agent.toolCall(() => browser.open(redirect));
    assert.equal(await page.title(), '0');
    await agent.toolCall(() => page.goto(showing));
    assert.equal(await page.title(), '1');
    await agent.toolCall(() => page.goto(elsewhere));
    await agent.toolCall(() => page.close());

    assert.deepEqual([await stored(), (await world.api.snapshot()).version], [{ token: '1' }, 1]);
  });

  it('is exported and healed by the single steps, once inject has been asked for it', async () => {
    const first = await world.newTask();
    await first.agent.begin('--session-storage');
    await first.browser.open(world.sites.running(origin, 'sessionStorage.token = "1"'));
    await first.agent.finish();

    const { agent, browser } = await world.newTask();
    await agent.begin('--session-storage');
    const page = await browser.open(showing);
    await agent.toolCall(() => page.reload());

    assert.equal(await page.title(), '1');
    await agent.finishUnchanged();
  });

  it('passes untouched through a run that was not asked for it', async () => {
    await store({ token: '1' });
    const { agent, browser } = await liveTask();

    const page = await agent.toolCall(() => browser.open(showing));
    await agent.toolCall(() => page.evaluate('sessionStorage.token = "2"'));

    assert.deepEqual([await page.title(), await stored()], ['signed out', { token: '1' }]);
  });
});
