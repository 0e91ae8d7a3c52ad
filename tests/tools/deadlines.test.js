import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { REVISIONS, blockingOn, useTools } from '../harness/mcp.js';
import { times } from '../harness/state.js';

const TOO_LATE = /timed out|time limit|deadline|within|in time/i;

// Longer than a test waits, so that nothing here ends by its deadline.
const PATIENT = ['--timeout', '600'];

describe('a call that reaches its deadline', () => {
  const world = useTools({ flags: ['--timeout', '3'] });

  it('ends an endless script, and leaves the page as it was', async () => {
    const { mcp, show } = world;
    await show('<script>kept = "still here"</script>');

    await mcp.refuse(TOO_LATE, 'browser_evaluate', { expression: 'for (;;);' });

    assert.equal(await mcp.evaluate('kept'), 'still here');
  });

  it("ends an endless script of the page's own", async () => {
    const { mcp, show } = world;
    await show('<button onclick="for (;;);">Spin</button>');

    await mcp.refuse(TOO_LATE, 'browser_click', { selector: 'button' });

    assert.match(await mcp.call('browser_snapshot'), /- button "Spin"/);
  });

  it('gives up on a site that never answers', async () => {
    const { mcp, show, sites } = world;
    await show('<title>Before</title>');

    await mcp.refuse(TOO_LATE, 'browser_navigate', { url: sites.hold().url });

    assert.equal(await mcp.evaluate('document.title'), 'Before');
  });
});

for (const [revision, options] of REVISIONS) {
  describe(`cancelling in ${revision}`, options, () => {
    const world = useTools({ revision, flags: PATIENT });

    /** Starts a call, and returns the function that cancels it. */
    function begin(name, args) {
      const controller = new AbortController();
      const rejected = assert.rejects(world.mcp.try(name, args, { signal: controller.signal }), /unwanted/);
      return () => {
        controller.abort('unwanted');
        return rejected;
      };
    }

    it('ends an endless script, drops a call that has not begun, and answers neither', async () => {
      const { mcp, show, sites } = world;
      const strays = [];
      const started = sites.hold();
      mcp.client.onerror = (error) => strays.push(error.message);
      started.release({});
      await show('<title>untouched</title>');

      const cancelRunning = begin('browser_evaluate', { expression: `${blockingOn(started.url)} for (;;);` });
      const cancelQueued = begin('browser_evaluate', { expression: 'document.title = "touched"' });
      await started.reached();
      await cancelQueued();
      await cancelRunning();

      assert.equal(await mcp.evaluate('document.title'), 'untouched');
      assert.deepEqual(strays, []);
    });

    it('stops a navigation', async () => {
      const { mcp, show, sites } = world;
      const never = sites.hold();
      await show('<title>Before</title>');

      const cancel = begin('browser_navigate', { url: never.url });
      await never.reached();
      await cancel();

      assert.equal(await mcp.evaluate('document.title'), 'Before');
    });
  });
}

describe('the order of calls', () => {
  const world = useTools({ flags: PATIENT });

  it("runs a session's calls one at a time, as they came", async () => {
    const { mcp, show } = world;
    await show('<script>order = []</script>');
    const later = (index) => `new Promise((done) => setTimeout(() => done(order.push(${index})), ${10 - index}))`;

    await Promise.all(times(10, (index) => mcp.evaluate(later(index))));

    assert.deepEqual(JSON.parse(await mcp.evaluate('order')), times(10, Number));
  });

  it('holds up neither another session nor the listing of pages behind a slow call', async () => {
    const { mcp, sites, page } = world;
    const slow = sites.hold();
    const session = await mcp.newSession();
    const url = page('');
    await mcp.visit(url);
    const call = mcp.evaluate(`${blockingOn(slow.url)} 'at last'`, { session });
    await slow.reached();

    await mcp.newSession();
    assert.equal(await mcp.visit(page('<title>Quick</title>')), 'Quick');
    assert.equal((await mcp.pages({ session }))[0].url, url);
    assert.ok((await mcp.sessions()).includes(session));

    slow.release({});
    assert.equal(await call, 'at last');
  });

  it('closes a session in the middle of a call, which fails', async () => {
    const { mcp, sites } = world;
    const never = sites.hold();
    const session = await mcp.newSession();
    const refused = mcp.refuse(/closed/, 'browser_navigate', { url: never.url, session });
    await never.reached();

    await mcp.call('browser_session', { action: 'close', session });

    await refused;
  });
});
