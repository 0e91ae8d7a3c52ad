import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { describe, it } from 'node:test';
import { titleAt } from '../harness/chromium.js';
import { useTasks } from '../harness/fixtures.js';

const SEED = process.env.TEST_SEED ?? '1';
const [BROWSERS, TURNS, TURNS_PER_KILL] = [4, 200, 25];

/** A number below `count` that only the seed and `question` decide. */
function draw(question, count) {
  return createHash('sha256').update(`${SEED} ${question}`).digest().readUInt32BE() % count;
}

describe('four browsers and a site with single-use tokens', () => {
  const world = useTasks();

  it(`stay signed in through ${TURNS} turns in random order, with kills between (TEST_SEED=${SEED})`, async () => {
    const { api, bank } = world;
    const tasks = [];
    await api.commit(bank.newLogin());
    while (tasks.length < BROWSERS) tasks.push(await world.liveTask());

    for (let turn = 1; turn <= TURNS; turn++) {
      const index = draw(`turn ${turn}`, BROWSERS);
      const task = tasks[index];
      const title = await task.agent.toolCall(async () => {
        task.page ??= await task.browser.context.newPage();
        return titleAt(task.page, bank.accountUrl);
      });
      assert.equal(title, 'signed in', `turn ${turn}, browser ${index}: ${title}`);

      if (turn % TURNS_PER_KILL === 0 && turn < TURNS) {
        const victim = tasks[draw(`victim ${turn}`, BROWSERS)];
        const residentToo = (turn / TURNS_PER_KILL) % 2 === 0;
        if (residentToo) await victim.resident.end('SIGKILL');
        await victim.browser.restart();
        victim.page = null;
        if (residentToo) victim.resident = await victim.agent.reside();
      }
    }

    await Promise.all(tasks.map(({ resident }) => resident.stop()));
    assert.ok(await bank.isStoredIn(api));
  });
});
