import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { assertProblem } from '../harness/api.js';
import { readText } from '../harness/files.js';
import { useStack } from '../harness/fixtures.js';
import { output, program } from '../harness/programs.js';
import { cookie } from '../harness/state.js';

const MINIMAL = { Prefer: 'return=minimal' };
const MINE = "user_id = :'user'";
const ONE_OF_MINE = `${MINE} AND site_id = (SELECT site_id FROM user_auth_sites WHERE ${MINE} ORDER BY 1 LIMIT 1)`;

const flipBit = (column) => `${column} = set_byte(${column}, 40, get_byte(${column}, 40) # 1)`;
const twoSites = (value) => ({ cookies: [cookie('a', value), cookie('b', value, { domain: 'b.test' })] });

// Each is run for a user with two sites. `other` is another such user; `earlier` has the user's previous site rows.
const DAMAGE = {
  'an altered site row': `UPDATE user_auth_sites SET ${flipBit('encrypted_entries')} WHERE ${ONE_OF_MINE}`,
  'an emptied site row': `UPDATE user_auth_sites SET encrypted_entries = '' WHERE ${ONE_OF_MINE}`,
  'a deleted site row': `DELETE FROM user_auth_sites WHERE ${ONE_OF_MINE}`,
  'two swapped site rows': `UPDATE user_auth_sites AS own SET encrypted_entries =
    (SELECT encrypted_entries FROM user_auth_sites WHERE ${MINE} AND site_id <> own.site_id) WHERE ${MINE}`,
  'a site row from an earlier version': `UPDATE user_auth_sites AS own SET encrypted_entries =
    (SELECT encrypted_entries FROM earlier WHERE site_id = own.site_id) WHERE ${ONE_OF_MINE}`,
  'an altered head row': `UPDATE user_auth_states SET ${flipBit('encrypted_state')} WHERE ${MINE}`,
  'an emptied head row': `UPDATE user_auth_states SET encrypted_state = '' WHERE ${MINE}`,
  "another user's rows": `DELETE FROM user_auth_sites WHERE ${MINE};
    UPDATE user_auth_sites SET ${MINE} WHERE user_id = :'other';
    UPDATE user_auth_states SET encrypted_state =
      (SELECT encrypted_state FROM user_auth_states WHERE user_id = :'other') WHERE ${MINE}`,
};

describe('sealed rows', () => {
  const world = useStack();

  function rows() {
    return world.stack.sql(
      `SELECT * FROM user_auth_states WHERE ${MINE}; SELECT * FROM user_auth_sites WHERE ${MINE} ORDER BY site_id`,
      { user: world.api.user },
    );
  }

  async function storeAndDamage(statements) {
    const { stack, api } = world;
    const other = stack.newUser();
    const names = { user: api.user, other: other.user };
    await api.commit(twoSites('1'));
    await stack.sql(`CREATE TABLE earlier AS SELECT * FROM user_auth_sites WHERE ${MINE}`, names);
    await Promise.all([api.commit(twoSites('2')), other.commit(twoSites('theirs'))]);
    await stack.sql(`${statements}; DROP TABLE earlier`, names);
  }

  async function assertUnreadableAndUntouched() {
    const before = await rows();
    assertProblem(await world.api.trySnapshot(), 500, 'unreadable_state');
    assertProblem(await world.api.tryCommit(twoSites('3')), 500, 'unreadable_state');
    assert.equal(await rows(), before);
  }

  /** Runs `action` while the workers have the key file that `rewrite` makes of a new one and the present one. */
  async function withKeys(rewrite, action) {
    const { stack } = world;
    const file = stack.path('keys');
    const present = readText(file);
    await stack.without('authstated', async () => {
      fs.rmSync(file);
      await output(program('authstated'), ['keygen', '--key-file', file]);
      fs.writeFileSync(file, rewrite(readText(file), present));
    });
    try {
      await action();
    } finally {
      await stack.without('authstated', () => fs.writeFileSync(file, present));
    }
  }

  for (const [damage, statements] of Object.entries(DAMAGE)) {
    it(`with ${damage} are refused, left as they are, and can be cleared`, async () => {
      const { api } = world;
      await storeAndDamage(statements);

      await assertUnreadableAndUntouched();

      const { version } = await api.clear();
      await api.commit({ cookies: [cookie('fresh', '1')] }, { base_version: version });
      assert.deepEqual(await api.cookies(), { fresh: '1' });
    });

    it(`with ${damage} are not made to look whole by a minimal commit`, async () => {
      await storeAndDamage(statements);

      await world.api.tryCommit(twoSites('3'), {}, MINIMAL);

      await assertUnreadableAndUntouched();
    });
  }

  /** Damages the row of a.test beside a sound one of b.test. Clearing other sites must not make that pass. */
  async function damageOneSite(damage) {
    const { api } = world;
    await api.commit({ cookies: [cookie('a', '1')] });
    await world.stack.sql(DAMAGE[damage], { user: api.user });
    await api.commit({ cookies: [cookie('b', '1', { domain: 'b.test' })] }, {}, MINIMAL);
    for (const site of ['b.test', 'never-visited.test']) {
      assertProblem(await api.send('DELETE', `?site=${site}`), 500, 'unreadable_state');
    }
  }

  it('with an altered site row are mended by clearing that site, and not by clearing another', async () => {
    await damageOneSite('an altered site row');

    await world.api.clear('?site=a.test');

    assert.deepEqual(await world.api.cookies(), { b: '1' });
  });

  // Nothing says which site a missing row was of.
  it('with a deleted site row are not mended by clearing any one site', async () => {
    await damageOneSite('a deleted site row');

    assertProblem(await world.api.send('DELETE', '?site=a.test'), 500, 'unreadable_state');

    await assertUnreadableAndUntouched();
  });

  it('are refused under the wrong key file, and open again under the right one', async () => {
    const stored = await world.api.commit(twoSites('1'));

    await withKeys((fresh) => fresh, assertUnreadableAndUntouched);

    assert.deepEqual(await world.api.snapshot(), stored);
  });

  it('open under a key file in which their key comes second', async () => {
    const stored = await world.api.commit(twoSites('1'));

    await withKeys(
      (fresh, present) => fresh + present,
      async () => assert.deepEqual(await world.api.snapshot(), stored),
    );
  });
});
