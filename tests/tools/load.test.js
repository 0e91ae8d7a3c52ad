import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useStack } from '../harness/fixtures.js';
import { refIn, useMcp, useSites } from '../harness/mcp.js';
import { residentMiB } from '../harness/programs.js';
import { times } from '../harness/state.js';
import { assertBecomes } from '../harness/wait.js';

const SESSIONS = 8;
// A round is five calls in each session, so these make 1,000.
const ROUNDS = 25;
const WARM_UP_ROUNDS = 5;
const MAX_GROWTH_MIB = 2;
const SANITIZED = (process.env.ASAN_OPTIONS || process.env.TSAN_OPTIONS) && 'a sanitizer keeps memory of its own';

const FORM = `<input aria-label="Word">
  <button onclick="document.cookie = 'word=' + (document.title = document.querySelector('input').value)">Save</button>
  ${'<p>Some text, and <a href="#">a link</a>.</p>'.repeat(100)}`;

describe('8 sessions in 2 conversations', () => {
  const connect = useMcp();
  const world = useStack();
  const web = useSites();

  async function playRound({ mcp, session, url }, word) {
    await mcp.visit(url, { session });
    const snapshot = await mcp.call('browser_snapshot', { session });
    await mcp.call('browser_fill', { session, ref: refIn(snapshot, 'textbox', 'Word'), text: word });
    await mcp.call('browser_click_ref', { session, ref: refIn(snapshot, 'button', 'Save') });
    assert.equal(await mcp.evaluate('document.title', { session }), word);
  }

  it('make 1,000 calls side by side, and their last cookies are stored', async (test) => {
    const { api } = world;
    const first = await connect({ api });
    const clients = [first, await connect({ api, dir: first.dir })];
    const players = await Promise.all(
      times(SESSIONS, async (index) => {
        const mcp = clients[index % clients.length];
        return { mcp, session: await mcp.newSession(), url: web.page(FORM, `site${index}.test`) };
      }),
    );
    const { pid } = await first.status();

    /** Returns the hub's memory afterwards. */
    async function play(from, to) {
      await Promise.all(
        players.map(async (player, index) => {
          for (let round = from; round < to; round++) await playRound(player, `${index}-${round}`);
        }),
      );
      return residentMiB(pid);
    }

    const warm = await play(0, WARM_UP_ROUNDS);
    const last = await play(WARM_UP_ROUNDS, ROUNDS);

    await assertBecomes(
      async () => (await api.snapshot()).state.cookies.map(({ value }) => value).sort(),
      times(SESSIONS, (index) => `${index}-${ROUNDS - 1}`),
    );
    await test.test("the hub's memory stays flat", { skip: SANITIZED }, () => {
      assert.ok(last - warm < MAX_GROWTH_MIB, `it grew from ${warm} to ${last} MiB`);
    });
  });
});
