import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertProblem, replyTo } from '../harness/api.js';
import { useStack } from '../harness/fixtures.js';
import { duringCommit } from '../harness/lock.js';
import { session, times } from '../harness/state.js';
import { assertBecomes, waitFor } from '../harness/wait.js';
import { whileFrozen } from './lib/servers.js';

const WORKERS = 2;
const LOCK_TIMEOUT_MS = 400;

describe('no worker is held', () => {
  const world = useStack({
    env: {
      AUTHSTATE_WORKERS: String(WORKERS),
      AUTHSTATE_LOCK_TIMEOUT_MS: String(LOCK_TIMEOUT_MS),
      AUTHSTATE_DATABASE_TIMEOUT_MS: '1500',
    },
  });

  const statusBecomes = (status) => assertBecomes(async () => (await world.api.trySnapshot()).status, status);

  it('by a stuck lock more than once, and commits go on when it is freed', async () => {
    const { stack, api } = world;
    await api.commit(session('1'));

    const first = await duringCommit(stack, api, session('2'), async () => {
      const replies = await Promise.all(times(10 * WORKERS, () => api.tryCommit(session('2'))));
      for (const reply of replies) assertProblem(reply, 503, 'database_unavailable');
      await stack.newUser().commit(session('other'));
      assert.deepEqual(await api.cookies(), { sid: '1' });
    });

    assertProblem(first, 503, 'database_unavailable');
    const lines = stack.log('authstated').match(/^\{.*lock timeout.*$/gm).map((line) => JSON.parse(line));
    assert.equal(lines.length, 10 * WORKERS + 1);
    assert.ok(lines.filter((line) => line.duration_us >= LOCK_TIMEOUT_MS * 1000).length <= WORKERS);
    await assertBecomes(() => stack.sql("SELECT count(*) FROM pg_locks WHERE locktype = 'transactionid'"), '0');
    assert.equal((await api.commit(session('3'))).version, 2);
  });

  it('by a database that hangs', async () => {
    const { stack, api } = world;
    await api.commit(session('1'));

    const replies = await whileFrozen(stack.pid('postgres'), () => Promise.all(times(50, () => api.trySnapshot())));

    for (const reply of replies) assertProblem(reply, 503, 'database_unavailable');
    assert.match(stack.log('authstated'), /the database was silent for 1500 ms/);
    await waitFor('every worker to serve', async () =>
      (await Promise.all(times(8 * WORKERS, () => api.trySnapshot()))).every(({ status }) => status === 200),
    );
  });

  it('by clients that are slow to send', async () => {
    const { api } = world;
    const slow = times(4 * WORKERS, () => api.open('POST', '/tokens', { 'Content-Length': 2 }));
    await Promise.all(slow.map((request) => new Promise((resolve) => request.write('{', resolve))));

    await api.commit(session('1'));

    for (const request of slow) assert.equal((await replyTo(request.end('}'))).status, 200);
  });

  it('to a schema that has become newer than it knows, and none writes to it', async () => {
    const { stack, api } = world;
    await api.commit(session('1'));

    await stack.sql("INSERT INTO authstate_migrations VALUES ('future.sql')");
    assertProblem(await api.tryCommit(session('2')), 503, 'database_unavailable');
    await statusBecomes(503);
    await stack.sql("DELETE FROM authstate_migrations WHERE name = 'future.sql'");

    assert.match(stack.log('authstated'), /upgrade it/);
    assert.deepEqual(await api.cookies(), { sid: '1' });
  });
});

describe('a request that outlasts --request-timeout', () => {
  const world = useStack({ env: { AUTHSTATE_WORKERS: '1', AUTHSTATE_REQUEST_TIMEOUT: '1' } });

  it('has its worker replaced, and stores nothing', async () => {
    const { stack, api } = world;
    await api.commit(session('1'));

    const reply = await duringCommit(stack, api, session('2'), () =>
      waitFor('the supervisor to say why', () => stack.log('authstated').includes('ran out of time')),
    );

    assertProblem(reply, 503, 'service_unavailable');
    assert.deepEqual(await api.cookies(), { sid: '1' });
  });
});
