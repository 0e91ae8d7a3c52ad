import assert from 'node:assert/strict';
import fs from 'node:fs';
import { beforeEach, describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { assertProblem } from '../harness/api.js';
import { readText } from '../harness/files.js';
import { useStack } from '../harness/fixtures.js';
import { assertStatus } from '../harness/programs.js';
import { cookie, inDays, session, times } from '../harness/state.js';
import { authstated } from './lib/servers.js';

const DUMPS = fileURLToPath(new URL('dumps/', import.meta.url));

describe("the operator's upkeep", () => {
  const world = useStack();
  const expectStatus = async (status, ...args) => assertStatus(await authstated(world.stack, args), status);
  const sql = (statement, api = world.api) => world.stack.sql(statement, { user: api.user });
  const age = (api, days) =>
    sql(`UPDATE user_auth_states SET updated_at = now() - interval '${days} days' WHERE user_id = :'user'`, api);
  const everything = () => sql('TABLE user_auth_states ORDER BY 1, 2, 3; TABLE user_auth_sites ORDER BY 1, 2, 3, 4');

  beforeEach(() => sql('TRUNCATE user_auth_states CASCADE'));

  it('prune removes only the cookies that expired over 30 days ago, and only once', async () => {
    const { api } = world;
    const expiries = { old: inDays(-31), recent: inDays(-29), live: inDays(1), minus: -1, zero: 0, none: undefined };
    const cookies = Object.entries(expiries).map(([name, expires]) => cookie(name, '1', { expires }));
    const local_storage = { 'https://a.test': { expires: '1' } };
    await api.commit({ cookies: [...cookies, cookie('alone', '1', { domain: 'b.test', expires: 1 })], local_storage });

    assert.match((await expectStatus(0, 'prune')).stdout, /^Removed 2 expired cookies, and cleared 0 /);
    assert.match((await expectStatus(0, 'prune')).stdout, /^Removed 0 /);

    assert.deepEqual(Object.keys(await api.cookies()).sort(), ['live', 'minus', 'none', 'recent', 'zero']);
    assert.deepEqual([await api.storage(), (await api.snapshot()).version], [local_storage, 2]);
  });

  it('prune clears idle profiles only when asked, for good, and its own work does not count as use', async () => {
    const { stack, api } = world;
    const active = stack.newUser();
    await api.commit({ cookies: [cookie('sid', '1'), cookie('old', '1', { expires: 1 })] });
    await active.commit(session('1'));
    await Promise.all([age(api, 91), age(active, 89)]);

    await expectStatus(0, 'prune');
    assert.deepEqual(await api.cookies(), { sid: '1' });
    assert.match((await expectStatus(0, 'prune', '--idle-days', '90')).stdout, /cleared 1 idle/);

    assert.deepEqual([await api.cookies(), await active.cookies()], [{}, { sid: '1' }]);
    assertProblem(await api.tryCommit(session('2'), { base_version: 1 }), 409, 'cleared');
  });

  for (const [table, column] of [
    ['user_auth_states', 'encrypted_state'],
    ['user_auth_sites', 'encrypted_entries'],
  ]) {
    it(`check names each profile with any one byte of ${column} altered, and nothing overwrites one`, async () => {
      const { api } = world;
      const expired = session('1', { expires: 1 });
      await api.commit(expired);
      const bytes = Number(await sql(`SELECT length(${column}) FROM ${table}`));
      const victims = times(bytes, (offset) => api.with({ profile: String(offset) }));
      await Promise.all(victims.map((victim) => victim.commit(expired)));
      await sql(`UPDATE ${table} SET ${column} =
                   set_byte(${column}, profile::int, get_byte(${column}, profile::int) # 1)
                 WHERE profile <> 'default'`);
      await api.clear();
      const before = await everything();

      const { stderr } = await expectStatus(1, 'check');
      await expectStatus(1, 'prune');
      const minimal = { Prefer: 'return=minimal' };
      for (const victim of victims) {
        const replies = await Promise.all([victim.trySnapshot(), victim.tryCommit(session('2'), {}, minimal)]);
        for (const reply of replies) assertProblem(reply, 500, 'unreadable_state');
      }

      const named = [...stderr.matchAll(/"profile":"(\w+)"/g)].map(([, name]) => name);
      assert.deepEqual(named.sort(), victims.map(({ profile }) => profile).sort());
      assert.match(stderr, new RegExp(`${bytes} of ${bytes + 1} profiles failed`));
      assert.equal(await everything(), before);
    });
  }

  it('check names an altered row by its id, and finds a missing row and altered versions', async () => {
    const { stack, api } = world;
    const [missing, rewound] = [stack.newUser(), stack.newUser()];
    await Promise.all([api.commit(session('1')), missing.commit(session('1')), rewound.clear()]);
    assert.equal((await expectStatus(0, 'check')).stdout, 'All 3 profiles and their 2 site rows open.\n');
    const id = await sql("UPDATE user_auth_sites SET encrypted_entries = '' WHERE user_id = :'user' RETURNING site_id");
    await sql("DELETE FROM user_auth_sites WHERE user_id = :'user'", missing);
    await sql("UPDATE user_auth_states SET cleared_at_version = 0 WHERE user_id = :'user'", rewound);

    const lines = (await expectStatus(1, 'check')).stderr.split('\n');

    const lineOf = ({ user }) => lines.find((line) => line.includes(user));
    assert.ok(lineOf(api).endsWith(id));
    assert.match(lineOf(missing), /row is missing/);
    assert.match(lineOf(rewound), /head row was altered/);
  });

  // Each folder is a release's pg_dump, its made-up key, and what the API showed of it. Never change one.
  for (const release of fs.readdirSync(DUMPS)) {
    it(`a backup made by version ${release} is restored, read and written`, async () => {
      const { stack } = world;
      const kept = (name) => readText(`${DUMPS}${release}/${name}`);
      await stack.without('authstated', async () => {
        await sql(`DROP SCHEMA public CASCADE; CREATE SCHEMA public; ${kept('database.sql')}`);
        fs.writeFileSync(stack.path('keys'), kept('keys'));
        await expectStatus(0, 'migrate');
      });

      await expectStatus(0, 'check');
      for (const { user, profile, snapshot } of JSON.parse(kept('snapshots.json'))) {
        const api = world.api.with({ user, profile });
        assert.deepEqual(await api.snapshot(), snapshot);
        const next = await api.commit(session('new'), { base_version: snapshot.version });
        assert.equal(next.version, snapshot.version + 1);
      }
      const ann = world.api.with({ user: 'ann' });
      const { version } = await ann.snapshot();
      assert.equal((await ann.commit(session('again'), { writer: 'kept', sequence: 7 })).version, version);
    });
  }
});
