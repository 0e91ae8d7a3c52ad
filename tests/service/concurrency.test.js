import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useStack } from '../harness/fixtures.js';
import { cookie, times, valuesOf } from '../harness/state.js';

const CLIENTS = 64;

describe('many clients of one user at once', () => {
  const world = useStack({ env: { AUTHSTATE_WORKERS: '8' } });

  for (const [where, domainOf] of [
    ['one site', () => 'a.test'],
    ['a site each', (client) => `site${client}.test`],
  ]) {
    it(`lose none of their first commits to ${where}`, async () => {
      const { api } = world;
      const cookies = times(CLIENTS, (client) => cookie(`c${client}`, `v${client}`, { domain: domainOf(client) }));
      const prefer = (client) => (client % 2 ? { Prefer: 'return=minimal' } : {});

      const replies = await Promise.all(
        cookies.map((one, client) => api.commit({ cookies: [one] }, {}, prefer(client))),
      );

      assert.deepEqual(await api.cookies(), valuesOf(cookies));
      assert.deepEqual(
        replies.map(({ version }) => version).sort((a, b) => a - b),
        times(CLIENTS, (client) => client + 1),
      );
    });
  }

  it('have a commit that they all repeat applied once', async () => {
    const { api } = world;

    await Promise.all(
      times(CLIENTS, () => api.commit({ cookies: [cookie('sid', '1')] }, { writer: 'w', sequence: 1 })),
    );

    assert.equal((await api.snapshot()).version, 1);
  });

  it('never read half of a commit', async () => {
    const { api } = world;
    const pair = (value) => ({ cookies: [cookie('a', value), cookie('b', value, { domain: 'b.test' })] });
    await api.commit(pair('first'));

    const seen = await Promise.all(
      times(CLIENTS, async (client) => (await Promise.all([api.cookies(), api.commit(pair(`v${client}`))]))[0]),
    );

    for (const { a, b } of seen) assert.equal(a, b);
  });

  for (const query of ['', '?all_profiles=true', '?site=a.test']) {
    it(`cannot outlast DELETE${query} with commits from before it`, async () => {
      const { api } = world;
      const commit = (client) => api.tryCommit({ cookies: [cookie(`c${client}`, '1')] });

      const [early, , late] = await Promise.all([
        Promise.all(times(CLIENTS / 2, commit)),
        api.clear(query),
        Promise.all(times(CLIENTS / 2, commit)),
      ]);

      assert.deepEqual(await api.cookies(), {});
      for (const { status, body } of [...early, ...late])
        assert.ok(status === 200 || body.code === 'cleared', body.detail);
    });
  }
});
