import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { assertProblem } from '../harness/api.js';
import { modeOf, readText } from '../harness/files.js';
import { useStack } from '../harness/fixtures.js';
import { duringCommit } from '../harness/lock.js';
import { assertRefusal, assertStatus, isRoot, program, run } from '../harness/programs.js';
import { session } from '../harness/state.js';
import { waitFor } from '../harness/wait.js';
import { authstated, reloadNginx } from './lib/servers.js';
import { Traffic } from './lib/traffic.js';

describe('changing the master key', () => {
  const world = useStack({ env: { AUTHSTATE_LOCK_TIMEOUT_MS: '60000' } });
  const attempt = (...args) => authstated(world.stack, args);
  const succeed = async (...args) => assertStatus(await attempt(...args), 0).stdout;
  const keys = () => readText(world.stack.path('keys')).match(/^[^#\n].*/gm);

  it('three times under load fails no request, and leaves no use for the old keys', async (t) => {
    const { stack, api } = world;
    const resting = stack.newUser();
    await resting.clear('?all_profiles=true');
    const stored = await resting.commit(session('1'), { base_version: 1 });
    const seen = new Set(keys());

    const traffic = await Traffic.during([api, api, stack.newUser()], async (running) => {
      for (let rotation = 0; rotation < 3; rotation++) {
        for (const args of [['keygen', '--add'], ['rotate-key'], ['rotate-key', '--retire']]) {
          await Promise.all([succeed(...args), running.flows(), api.snapshot(), resting.snapshot()]);
        }
        seen.add(keys().join());
      }
    });

    t.diagnostic(traffic.summary);
    assert.deepEqual([traffic.failures, keys().length, seen.size], [[], 1, 4]);
    assert.deepEqual(await resting.snapshot(), stored);
    assert.match(await succeed('check'), /^All \d+ profiles/);
  });

  it('keeps ETags, times and run tokens, until the old key is retired', async () => {
    const { api } = world;
    await api.commit(session('1'), { run_id: 'last-run' });
    const asRun = { Authorization: `Bearer ${await api.runToken()}` };
    const readAsRun = () => api.with({ token: null }).send('GET', '/snapshot', '', asRun);
    const columns = () =>
      world.stack.sql(
        "SELECT version, revision, updated_at, updated_by_run_id FROM user_auth_states WHERE user_id = :'user'",
        { user: api.user },
      );
    const before = await columns();

    await succeed('keygen', '--add');
    await succeed('rotate-key');
    assert.deepEqual([(await readAsRun()).status, await columns()], [200, before]);

    await succeed('rotate-key', '--retire');
    assertProblem(await readAsRun(), 401, 'unauthorized');
  });

  it('keeps the old key while a profile needs it, and finishes when run again', async () => {
    const { stack, api } = world;
    await api.commit(session('1'));
    await succeed('keygen', '--add');
    assertRefusal(await attempt('keygen', '--add'), 1, /next key already/);

    await duringCommit(stack, api, {}, async () => {
      const { stderr } = assertStatus(await attempt('rotate-key', '--lock-timeout-ms', '20'), 1);
      assert.match(stderr, new RegExp(`"${api.user}".*lock timeout`));
      assert.match(assertStatus(await attempt('rotate-key', '--retire'), 1).stderr, /not sealed with the current key/);
      assert.equal(keys().length, 2);
    });

    assert.match(await succeed('rotate-key'), /sealed with the current key/);
    assert.match(await succeed('rotate-key', '--retire'), /^Deleted the old keys \(1\) from \S+\n$/);
    assert.deepEqual(await api.cookies(), { sid: '1' });
  });

  it('waits for a new profile that is being sealed with the old key, and re-seals it', async () => {
    const { stack, api } = world;
    const sessions = (where) => `FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND ${where}`;
    const waitForSession = (where) => waitFor(where, () => stack.sql(`SELECT 1 ${sessions(where)}`));
    const holdWrites = 'BEGIN; LOCK user_auth_sites IN SHARE MODE; SELECT pg_sleep(60)';
    const blocker = run('psql', ['-Xc', holdWrites, stack.databaseUrl]);
    await waitForSession("wait_event = 'PgSleep'");
    const first = api.commit(session('1'));
    await waitForSession("wait_event = 'relation'");

    await succeed('keygen', '--add');
    const rotation = succeed('rotate-key');
    await waitForSession("query LIKE '%virtualtransaction%'");
    await stack.sql(`SELECT pg_terminate_backend(pid) ${sessions("wait_event = 'PgSleep'")}`);
    await Promise.all([blocker, first, rotation]);

    await succeed('rotate-key', '--retire');
    assert.deepEqual(await api.cookies(), { sid: '1' });
  });

  it("as root leaves the file to the workers' user", { skip: !isRoot }, async () => {
    const file = world.stack.path('keys');
    fs.chownSync(file, 12345, 12345);

    await succeed('keygen', '--add');

    assert.deepEqual([fs.statSync(file).uid, modeOf(file)], [12345, 0o600]);
  });
});

describe('changing the internal token', () => {
  const world = useStack();
  const file = () => world.stack.path('nginx', 'authstate', 'token.conf');
  const attempt = (args, input) => run(program('authstated'), ['token', '--nginx-file', file(), ...args], { input });
  const statusOf = async (token) => (await world.api.with({ token }).trySnapshot()).status;

  async function change(args, input) {
    const { stdout } = assertStatus(await attempt(args, input), 0);
    await reloadNginx(world.stack);
    return stdout.trim();
  }

  it('accepts both tokens, exactly, until the older is retired', async () => {
    let older = 'a made-up token with no id, which is long enough';
    await change(['--replace', '--stdin'], older);

    for (const chosen of [undefined, `ast_second.${'Made-up-'.repeat(4)}`]) {
      const newer = (await change(chosen ? ['--add', '--stdin'] : ['--add'], chosen)) || chosen;
      const [id, secret] = newer.split('.');
      const wrong = [`${id}.${older}`, `${id}.${secret.toUpperCase()}`, `ast_other.${secret}`, `${id}.`];
      assert.deepEqual(await Promise.all([older, newer, ...wrong].map(statusOf)), [200, 200, 401, 401, 401, 401]);
      assert.ok(!readText(file()).includes(secret));

      await change(['--retire']);
      assert.deepEqual([await statusOf(older), await statusOf(newer)], [401, 200]);
      older = newer;
    }
  });

  it('refuses a step that would lock a caller out, and leaves the file alone', async () => {
    const token = await change(['--replace']);
    const before = readText(file());

    assertRefusal(await attempt(['--retire']), 1, /one token only/);
    assertRefusal(await attempt(['--add', '--stdin'], 'x'.repeat(40)), 1, /must be ast_ID\.SECRET/);
    assertRefusal(await attempt(['--add', '--stdin'], `${token}x`), 1, /an ID of its own/);
    assertRefusal(await attempt(['--add', '--replace']), 2, /one of/);
    assert.equal(readText(file()), before);

    await change(['--add']);
    assertRefusal(await attempt(['--add']), 1, /two tokens already/);
    assert.equal(await statusOf(token), 200);
  });
});
