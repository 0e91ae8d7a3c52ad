import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useStack } from '../harness/fixtures.js';
import { session, times } from '../harness/state.js';
import { assertBecomes, waitFor } from '../harness/wait.js';

describe('what an operator sees', () => {
  const world = useStack();
  const fetchMetrics = (headers) => fetch(`${world.stack.url}/metrics`, { headers });

  async function metrics() {
    const text = await (await fetchMetrics({ 'X-Internal-Token': world.stack.token })).text();
    for (const line of text.trimEnd().split('\n')) assert.match(line, /^(# (HELP|TYPE) \w+ .+|\w+(\{.+\})? [\d.]+)$/);
    return Object.fromEntries([...text.matchAll(/^authstate_(\S+) (\S+)$/gm)].map(([, name, n]) => [name, Number(n)]));
  }

  /** The one line that the workers wrote for a reply. */
  function lineFor(reply) {
    const lines = world.stack.log('authstated').split('\n');
    const own = lines.filter((line) => line.includes(reply.headers['x-request-id']));
    assert.equal(own.length, 1);
    const { time, request_id, duration_us, received_bytes, sent_bytes, ...rest } = JSON.parse(own[0]);
    assert.ok(Date.parse(time) && request_id && duration_us > 0 && received_bytes >= 0 && sent_bytes > 0);
    return rest;
  }

  it('is metrics that are summed over the workers, and outlast them', async () => {
    const { stack, api } = world;
    await Promise.all(times(40, () => api.commit(session('1'))));
    await api.tryCommit({}, { base_version: 99 });

    for (const pid of stack.workerPids()) process.kill(pid, 'SIGKILL');
    await waitFor('the restarts', () => stack.log('authstated').match(/replacing it/g)?.length === 4);

    await assertBecomes(async () => (await metrics()).worker_restarts_total, 4);
    const seen = await metrics();
    assert.equal(seen['requests_total{route="commit",outcome="ok"}'], 40);
    assert.equal(seen['requests_total{route="commit",outcome="base_ahead"}'], 1);
    assert.equal(seen['request_duration_seconds_bucket{route="commit",le="+Inf"}'], 41);
    assert.equal(seen['request_duration_seconds_count{route="commit"}'], 41);
  });

  it('is metrics for the internal token alone', async () => {
    const asRun = { Authorization: `Bearer ${await world.api.runToken()}` };
    const replies = await Promise.all([{}, { 'X-Internal-Token': 'wrong' }, asRun].map(fetchMetrics));

    assert.deepEqual(replies.map(({ status }) => status), [401, 401, 403]);
  });

  it('is one line for each request, with its user, its run and its outcome', async () => {
    const { api } = world;
    const who = { route: 'commit', tenant_id: 'default', user_id: api.user, profile: 'default' };
    const asRun = (token) => api.with({ token: null }).tryCommit({}, {}, { Authorization: `Bearer ${token}` });

    const ok = { ...who, status: 200, outcome: 'ok' };
    assert.deepEqual(lineFor(await api.tryCommit(session('1'), { run_id: 'a "run"' })), { ...ok, run_id: 'a "run"' });
    assert.deepEqual(lineFor(await asRun(await api.runToken({ run_id: 'minted' }))), { ...ok, run_id: 'minted' });
    const malformed = await api.tryCommit({ 'marker-name': 1 });
    assert.deepEqual(lineFor(malformed), { ...who, status: 400, outcome: 'invalid_body' });
    assert.deepEqual(lineFor(await asRun('made-up')), { route: 'none', status: 401, outcome: 'unauthorized' });
    const misnamed = await api.with({ user: 'marker-value,' }).tryCommit({});
    assert.deepEqual(lineFor(misnamed), { route: 'commit', status: 400, outcome: 'invalid_identity' });
  });

  it("is why nginx could not pass a request on, under the reply's id", async () => {
    const { stack, api } = world;

    const { headers } = await stack.without('authstated', () => api.send('DELETE', '?site=marker-query.test'));

    assert.match(stack.log('authstate'), new RegExp(`id=${headers['x-request-id']} .* upstream=502 connect=- `));
  });
});
