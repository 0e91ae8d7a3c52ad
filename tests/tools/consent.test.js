import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { Chromium } from '../harness/chromium.js';
import { REVISIONS, useMcp, useSites } from '../harness/mcp.js';

/** Accepts a question, ticking whatever boxes its form has. */
function yes({ requestedSchema }) {
  return {
    action: 'accept',
    content: Object.fromEntries(Object.keys(requestedSchema.properties).map((key) => [key, true])),
  };
}

describe('consent', () => {
  const connect = useMcp();
  const world = useSites();
  let browser;

  before(async () => {
    browser = await Chromium.start({ attach: false });
  });
  after(() => browser.kill());

  const wasRequested = (url) => world.sites.requests.some(({ host, path }) => url === `http://${host}${path}`);

  for (const [revision, options] of REVISIONS) {
    describe(`in ${revision}`, options, () => {
      /** A client of the attached browser, with `questions`, to which `answer` replies. */
      async function asking(answer, settings) {
        const questions = [];
        const onQuestion = (question) => {
          questions.push(question.message);
          return answer(question);
        };
        return { questions, mcp: await connect({ revision, browser, consent: null, onQuestion, ...settings }) };
      }

      it('is asked once, covers scripts and later sessions, and covers no other conversation', async () => {
        const { mcp, questions } = await asking(yes);
        const other = await asking(() => ({ action: 'decline' }), { dir: mcp.dir });

        assert.equal(await mcp.visit(world.page('<title>Let in</title>')), 'Let in');
        await mcp.newSession();
        assert.equal(await mcp.evaluate('1 + 1'), '2');
        await other.mcp.refuse(/consent|declin|allow/i, 'browser_evaluate', { expression: '1 + 1' });

        assert.deepEqual([questions.length, other.questions.length], [1, 1]);
      });

      for (const action of ['decline', 'cancel']) {
        it(`does nothing when the answer is ${action}`, async () => {
          const { mcp } = await asking(() => ({ action }));
          const url = world.page('');

          await mcp.refuse(/consent|declin|allow/i, 'browser_navigate', { url });
          await mcp.refuse(/consent|declin|allow/i, 'browser_session', { action: 'user_tabs' });

          assert.ok(!wasRequested(url));
        });
      }

      it('names --consent allow to a client that cannot ask', async () => {
        const mcp = await connect({ revision, browser, consent: null });
        const url = world.page('');

        await mcp.refuse(/--consent allow/, 'browser_navigate', { url });

        assert.ok(!wasRequested(url));
      });

      it("does not count the person's time against the call", async () => {
        const slowly = (question) => pause(2100, yes(question));
        const { mcp } = await asking(slowly, { flags: ['--timeout', '2'] });

        assert.match(await mcp.call('browser_session', { action: 'user_tabs' }), /about:blank/);
      });
    });
  }

  it('is not needed for a launched browser with no logins, unless --consent ask says so', async () => {
    const free = await connect({ consent: null });
    const guarded = await connect({ consent: 'ask', dir: free.dir });

    assert.equal(await free.evaluate('1 + 1'), '2');
    await guarded.refuse(/--consent allow/, 'browser_evaluate', { expression: '1 + 1' });
  });
});
