import assert from 'node:assert/strict';
import fs from 'node:fs';
import { beforeEach, describe, it } from 'node:test';
import { assertProblem } from '../harness/api.js';
import { useStack } from '../harness/fixtures.js';
import { duringCommit } from '../harness/lock.js';
import { isAlive } from '../harness/programs.js';
import { cookie, times } from '../harness/state.js';
import { waitFor } from '../harness/wait.js';
import { whileFrozen } from './lib/servers.js';

const WORKERS = 2;
const CHANGE = { cookies: [cookie('sid', '2')] };

describe('the service in an outage', () => {
  const world = useStack({ env: { AUTHSTATE_WORKERS: String(WORKERS), AUTHSTATE_LOCK_TIMEOUT_MS: '60000' } });
  let stored;

  beforeEach(async () => {
    stored = await world.api.commit({ cookies: [cookie('sid', '1')] });
  });

  /** Enough at once that every worker takes some. */
  async function assertEveryWorkerServesWhatWasStored() {
    for (const snapshot of await Promise.all(times(8 * WORKERS, () => world.api.snapshot()))) {
      assert.deepEqual(snapshot, stored);
    }
  }

  function waitForWorkersOtherThan(old) {
    return waitFor(
      'new workers',
      () => world.stack.workerPids().filter((pid) => !old.includes(pid)).length === WORKERS,
    );
  }

  for (const [service, code] of [
    ['postgres', 'database_unavailable'],
    ['authstated', 'service_unavailable'],
  ]) {
    it(`answers 503 ${code} without ${service}, and recovers with nothing lost`, async () => {
      const { stack, api } = world;
      const bearer = { Authorization: `Bearer ${await api.runToken()}` };

      await stack.without(service, async () => {
        assertProblem(await api.tryHealth(), 503, code);
        assertProblem(await api.trySnapshot(), 503, code);
        assertProblem(await api.tryCommit(CHANGE), 503, code);
        assertProblem(await api.with({ token: null }).tryCommit(CHANGE, {}, bearer), 503, code);
        assertProblem(await api.send('DELETE', ''), 503, code);
        assertProblem(await api.with({ token: 'wrong' }).trySnapshot(), 401, 'unauthorized');
      });

      await assertEveryWorkerServesWhatWasStored();
      assert.equal((await api.commit(CHANGE)).version, stored.version + 1);
    });
  }

  it('fails no request after the database restarts between requests', async () => {
    await assertEveryWorkerServesWhatWasStored();

    await world.stack.down('postgres');
    await world.stack.up('postgres');

    await assertEveryWorkerServesWhatWasStored();
  });

  it('stores nothing of a commit that the database stops under', async () => {
    const { stack, api } = world;

    const reply = await duringCommit(stack, api, CHANGE, async ({ holder, reply: answered }) => {
      let stopping;
      // Or the holder might end first, and let the commit through.
      await whileFrozen(holder, () => {
        stopping = stack.down('postgres');
        return answered;
      });
      await stopping;
    });
    await stack.up();

    assertProblem(reply, 503, 'database_unavailable');
    await assertEveryWorkerServesWhatWasStored();
  });

  it('replaces killed workers, and stores nothing of the commit that one was making', async () => {
    const { stack, api } = world;
    const old = stack.workerPids();

    const reply = await duringCommit(stack, api, CHANGE, async () => {
      for (const pid of old) process.kill(pid, 'SIGKILL');
      await waitForWorkersOtherThan(old);
    });

    assertProblem(reply, 503, 'service_unavailable');
    for (const pid of old) assert.match(stack.log('authstated'), new RegExp(`worker ${pid} ended with signal 9`));
    await assertEveryWorkerServesWhatWasStored();
  });

  it('finishes the commit in progress on SIGTERM, and then leaves no process', async () => {
    const { stack, api } = world;
    const supervisor = stack.pid('authstated');
    const workers = stack.workerPids();

    const reply = await duringCommit(stack, api, CHANGE, async () => {
      process.kill(supervisor, 'SIGTERM');
      await waitFor('the idle workers to end', () => workers.filter(isAlive).length === 1);
      assert.ok(!fs.existsSync(stack.socket));
    });
    await waitFor('authstated to end', () => ![supervisor, ...workers].some(isAlive));
    await stack.up();

    assert.equal(reply.status, 200);
    assert.deepEqual(await api.cookies(), { sid: '2' });
  });

  it('leaves no worker behind a killed supervisor, and starts again over its socket', async () => {
    const { stack } = world;
    const workers = stack.workerPids();

    process.kill(stack.pid('authstated'), 'SIGKILL');
    await waitFor('the workers to end', () => !workers.some(isAlive));
    await stack.up();

    await assertEveryWorkerServesWhatWasStored();
  });
});
