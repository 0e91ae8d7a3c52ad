import assert from 'node:assert/strict';
import { afterEach, beforeEach, describe, it } from 'node:test';
import { assertProblem } from '../harness/api.js';
import { assertStatus } from '../harness/programs.js';
import { session } from '../harness/state.js';
import { Host, PgBouncer, Postgres, authstated, urlOf, whileFrozen } from './lib/servers.js';
import { ROUNDS, Traffic } from './lib/traffic.js';

describe('two hosts on one database', () => {
  let primary;
  let started;

  const keep = async (starting) => started[started.push(await starting) - 1];

  beforeEach(async () => {
    started = [];
    primary = await keep(Postgres.primary());
  });
  afterEach(async () => {
    for (const server of started.reverse()) await server.stop();
  });

  /** Gives the hosts, and a client on each for one user. */
  async function twoHosts(databaseUrl) {
    const first = await keep(Host.on(databaseUrl));
    const second = await keep(Host.on(databaseUrl, { like: first }));
    const api = first.newUser();
    return { hosts: [first, second], clients: [api, second.newUser().with({ user: api.user })] };
  }

  for (let round = 1; round <= ROUNDS; round++) {
    it(`lose no acknowledged commit in a failover to a synchronous standby (${round})`, async (t) => {
      const standby = await keep(primary.addSynchronousStandby());
      const { clients } = await twoHosts(urlOf(standby, primary));

      const traffic = await Traffic.during(clients, async () => {
        await primary.kill();
        await standby.promote();
      });

      t.diagnostic(traffic.summary);
      assert.deepEqual(new Set(traffic.failures), new Set([503]));
    });
  }

  it('acknowledge no commit that the standby has not confirmed', async () => {
    const standby = await keep(primary.addSynchronousStandby());
    const host = await keep(Host.on(primary.url, { env: { AUTHSTATE_DATABASE_TIMEOUT_MS: '500' } }));

    const reply = await whileFrozen(standby.process.pid, () => host.newUser().tryCommit(session('1')));

    assertProblem(reply, 503, 'database_unavailable');
  });

  it('fail no request behind PgBouncer in transaction mode, even while they change keys', async () => {
    const pooler = await keep(PgBouncer.before(primary));
    const { hosts, clients } = await twoHosts(pooler.url);
    const succeed = async (host, ...args) => assertStatus(await authstated(host, args), 0);

    const traffic = await Traffic.during(clients, async (running) => {
      await succeed(hosts[0], 'migrate');
      await succeed(hosts[0], 'keygen', '--add');
      hosts[1].copyKeysFrom(hosts[0]);
      for (const args of [['rotate-key'], ['rotate-key', '--retire']]) {
        for (const host of hosts) {
          await succeed(host, ...args);
          await running.flows();
        }
      }
    });

    assert.deepEqual(traffic.failures, []);
    await succeed(hosts[1], 'check');
    const leftBehind = "SELECT current_setting('lock_timeout'), count(*) FROM pg_prepared_statements";
    assert.deepEqual([await pooler.sql(leftBehind), await pooler.sql(leftBehind)], ['0|0', '0|0']);
  });
});
