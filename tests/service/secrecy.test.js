import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { text } from 'node:stream/consumers';
import { afterEach, describe, it } from 'node:test';
import { API_BASE, assertProblem, replyTo } from '../harness/api.js';
import { askWorker } from '../harness/fastcgi.js';
import { filesHolding, modeOf } from '../harness/files.js';
import { useStack } from '../harness/fixtures.js';
import { cookie } from '../harness/state.js';
import { waitFor } from '../harness/wait.js';

const MIB = 1024 * 1024;
const [HOST, NAME, VALUE, QUERY] = ['marker-host', 'marker-name', 'marker-value', 'marker-query'];

function markedState(bytes = 100) {
  return {
    cookies: [cookie(NAME, VALUE, { domain: `${HOST}.test` })],
    local_storage: { [`https://${HOST}.test`]: { [NAME]: ''.padEnd(bytes, VALUE) } },
  };
}

describe('what users store', () => {
  const world = useStack({ env: { AUTHSTATE_WORKERS: '1' } });

  // nginx unlinks a temporary file as soon as it has opened it, so only its folder's time shows that there was one.
  function temporaryFolders() {
    const temp = world.stack.path('nginx', 'temp');
    return fs.readdirSync(temp).map((name) => [name, fs.statSync(`${temp}/${name}`, { bigint: true }).mtimeNs]);
  }

  async function assertLeavesNoTrace(action) {
    const { stack } = world;
    const before = temporaryFolders();
    await action();
    await stack.sql('CHECKPOINT');
    assert.deepEqual(temporaryFolders(), before);
    assert.deepEqual(filesHolding(stack.dir, HOST, NAME, VALUE, QUERY), []);
  }

  afterEach(() => world.stack.up());

  it("is in no file after a large commit, though the user's id is", async () => {
    const { stack, api } = world;

    await assertLeavesNoTrace(() => api.commit(markedState(8 * MIB)));

    assert.notDeepEqual(filesHolding(stack.path('postgres'), api.user), []);
  });

  it('is in no file after a chunked commit of the largest size allowed', async () => {
    await assertLeavesNoTrace(async () => {
      const request = world.api.open('POST', '/commit', { 'Transfer-Encoding': 'chunked' });
      const body = JSON.stringify({ base_version: 0, base_state: {}, new_state: markedState(MIB) });

      const reply = await replyTo(request.end(body.padEnd(64 * MIB)));

      assert.equal(reply.status, 200);
    });
  });

  it('is in no file while a client is slow to read it, and that client holds no worker', async () => {
    const { api } = world;
    const state = markedState(15 * MIB);
    await api.commit(state, {}, { Prefer: 'return=minimal' });

    await assertLeavesNoTrace(async () => {
      const [unread] = await once(api.open('GET', '/snapshot').end(), 'response');

      assert.equal((await api.tryHealth()).status, 200);

      assert.deepEqual(JSON.parse(await text(unread)).state.local_storage, state.local_storage);
    });
  });

  it('is in no log after requests that fail, and neither are queries or tokens', async () => {
    const { stack, api } = world;
    const query = `?site=${QUERY}.test`;
    const runToken = await api.runToken();
    const asRun = { Authorization: `Bearer ${runToken}` };
    const refused = async (status, reply) => assert.equal((await reply).status, status);

    await assertLeavesNoTrace(async () => {
      await refused(400, api.send('POST', '/commit', JSON.stringify({ new_state: markedState() }).slice(0, -3)));
      await refused(400, api.send('DELETE', `?${QUERY}=1`));
      await refused(400, api.send('DELETE', query, '', { 'X-Long': VALUE.repeat(1000) }));
      await refused(400, api.send('DELETE', query + 'x'.repeat(10_000)));
      await refused(401, api.with({ token: VALUE }).send('DELETE', query));
      await refused(403, api.with({ token: null }).send('DELETE', query, '', asRun));
      await refused(404, api.send('GET', `/${HOST}${query}`));
      await refused(404, api.send('GET', `/../${HOST}${query}`));
      await refused(413, api.tryCommit(markedState(17 * MIB)));
      await refused(413, api.send('POST', `/commit${query}`, '', { 'Content-Length': 65 * MIB }));
      await stack.without('postgres', () => refused(503, api.tryCommit(markedState())));
      await stack.without('authstated', () => refused(503, api.send('DELETE', query)));
      await api.clear(query);
      await waitFor('the access log', () => stack.log('authstate').includes(`DELETE ${API_BASE} 200`));
    });

    assert.deepEqual(filesHolding(stack.path('log'), api.token, runToken), []);
    assert.deepEqual(filesHolding(stack.path('nginx'), api.token), []);
  });

  describe('without nginx', () => {
    const snapshotRequest = () => ({
      REQUEST_METHOD: 'GET',
      DOCUMENT_URI: `${API_BASE}/snapshot`,
      HTTP_X_USER_ID: world.api.user,
    });

    it("is refused to a request that lacks nginx's mark, even with the internal token", async () => {
      const { stack } = world;
      const unmarked = { ...snapshotRequest(), HTTP_X_INTERNAL_TOKEN: stack.token, HTTP_AUTHSTATE_CALLER: 'internal' };

      assertProblem(await askWorker(stack.socket, unmarked), 401, 'unauthorized');

      assert.equal((await askWorker(stack.socket, { ...snapshotRequest(), AUTHSTATE_CALLER: 'internal' })).status, 200);
    });

    it('is behind a socket that is closed to other users', () => {
      assert.equal(modeOf(world.stack.socket) & 0o007, 0);
    });
  });
});
