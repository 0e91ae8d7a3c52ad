import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { Chromium } from '../harness/chromium.js';
import { allEnded, savedShot, useMcp, useSites } from '../harness/mcp.js';
import { waitFor } from '../harness/wait.js';

describe('conversations in one work folder', () => {
  const connect = useMcp();
  const world = useSites();

  async function connectTwo(firstFlags = [], secondFlags = []) {
    const first = await connect({ flags: firstFlags });
    return [first, await connect({ dir: first.dir, flags: secondFlags })];
  }

  it("interleave 100 calls, and neither sees the other's pages or sessions", async () => {
    const both = await connectTwo();
    const urls = both.map((_, index) => world.page(`<h1>Page ${index}</h1>`));
    const sessions = await Promise.all(both.map((mcp) => mcp.newSession()));

    await Promise.all(
      both.map(async (mcp, index) => {
        for (let round = 0; round < 10; round++) {
          await mcp.visit(urls[index]);
          assert.deepEqual((await mcp.call('browser_snapshot')).match(/Page \d/g), [`Page ${index}`]);
          assert.equal(await mcp.evaluate('location.href'), urls[index]);
          assert.deepEqual(
            (await mcp.pages()).map(({ url }) => url),
            [urls[index]],
          );
          assert.deepEqual(await mcp.sessions(), [sessions[index]]);
        }
      }),
    );
  });

  it("treat another's session like one that does not exist", async () => {
    const [owner, other] = await connectTwo();
    const url = world.page('<title>Mine</title>');
    const session = await owner.newSession();
    const madeUp = [...session].reverse().join('');
    await owner.visit(url);

    for (const [name, args] of [
      ['browser_snapshot'],
      ['browser_navigate', { url: 'about:blank' }],
      ['browser_list_pages'],
      ['browser_close'],
      ...['release', 'close'].map((action) => ['browser_session', { action }]),
    ]) {
      const refusal = await other.refuse(/not found/, name, { ...args, session });
      const usual = await other.refuse(/not found/, name, { ...args, session: madeUp });
      assert.equal(refusal.replace(session, ''), usual.replace(madeUp, ''));
    }

    assert.ok(session.length >= 16, session);
    assert.ok(!(await other.call('browser_session', { action: 'user_tabs' })).includes(url));
    assert.deepEqual(await owner.pages(), [{ url, title: 'Mine', current: true }]);
  });

  it('share a hub and a browser, but not a workspace, and the hub outlives all but the last', async () => {
    const [first, second] = await connectTwo();
    await first.visit(world.page(''));
    const { pid, browser_pid: browser } = await first.status();
    await second.visit(world.page('<title>Second</title>'));

    process.kill(first.pid, 'SIGKILL');
    await allEnded([first.pid]);

    assert.equal(await second.evaluate('document.title'), 'Second');
    assert.ok(savedShot(second, await second.call('browser_screenshot')).file.startsWith(second.workspace));
    const status = await second.status();
    assert.deepEqual([status.pid, status.browser_pid], [pid, browser]);
    await second.close();
    await allEnded([pid, browser]);
  });

  it('are one when they have the same --conversation', async () => {
    const flags = ['--conversation', 'holiday'];
    const [first, second] = await connectTwo(flags, flags);

    await first.visit(world.page('<title>Flights</title>'));

    assert.equal(await second.evaluate('document.title'), 'Flights');
  });

  it('must agree on the browser', async () => {
    const first = await connect();
    await first.pages();

    const second = await connect({ dir: first.dir, browser: await Chromium.absent() });

    await second.refuse(/--cdp|browser/, 'browser_list_pages');
  });

  it('lose an idle session, and get a new one at the next call', async () => {
    const mcp = await connect({ flags: ['--idle', '1'] });
    const session = await mcp.newSession();
    await mcp.visit(world.page(''));

    await waitFor('the release', async () => !(await mcp.sessions()).includes(session));

    await mcp.refuse(/not found/, 'browser_snapshot', { session });
    assert.equal(await mcp.visit(world.page('<title>Again</title>')), 'Again');
  });
});
