import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { reasonsIn } from '../harness/agent.js';
import { filesHolding, scratchDir } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { assertStatus } from '../harness/programs.js';
import { cookie, session } from '../harness/state.js';
import { assertBecomes } from '../harness/wait.js';

describe('an executor with a run token', () => {
  const world = useTasks();

  /** A task whose only token is the one that `cdp-agent token` prints for `args`. */
  async function taskWithToken(...args) {
    const { agent, browser } = await world.newTask();
    const { stdout } = assertStatus(await agent.try('token', ...args), 0);
    assert.match(stdout, /^\S+\n$/);
    return { agent: agent.withRunToken(stdout.trim()), browser, token: stdout.trim() };
  }

  it('reads and commits, and writes the token to no file', async () => {
    const { api, bank } = world;
    const { agent, browser, token } = await taskWithToken();
    await api.commit(bank.newLogin());
    await agent.reside();

    assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed in');

    assert.ok(await bank.isStoredIn(api));
    assert.deepEqual(filesHolding(agent.dir, token), []);
  });

  it('need not be told whose the token is', async () => {
    const { agent, browser } = await taskWithToken();
    await world.api.commit(session('1'));

    await agent.with({ api: agent.api.with({ user: undefined }) }).reside();

    await agent.toolCall(() => browser.setCookies(cookie('theme', 'dark')));
    assert.deepEqual(await world.api.cookies(), { sid: '1', theme: 'dark' });
  });

  it('cannot clear, make a token, or read another user or profile', async () => {
    const { agent, token } = await taskWithToken();
    const other = world.stack.newUser();
    const stored = await world.api.commit(session('1'));
    await other.commit(session('theirs'));

    for (const command of ['clear', 'token']) {
      assert.equal(await agent.refuse(/internal token/, command), 'forbidden');
      assert.equal(await agent.with({ env: { AUTHSTATE_TOKEN: token } }).refuse(/token/, command), 'unauthorized');
    }
    for (const identity of [{ user: other.user }, { profile: 'work' }]) {
      assert.equal(await agent.with({ api: agent.api.with(identity) }).refuse(/token/, 'stage'), 'forbidden');
    }

    assert.deepEqual(await world.api.snapshot(), stored);
    assert.ok(!fs.existsSync(agent.path('base.json')));
  });

  it('sees and changes only the sites of --site', async () => {
    const { api, bank } = world;
    const { agent, browser } = await taskWithToken('--site', 'a.test', '--site', 'b.test');
    await api.commit(bank.newLogin());
    await api.commit(session('1'));
    await agent.reside();
    assert.deepEqual(await browser.cookies(), { sid: '1' });

    await agent.toolCall(() =>
      browser.setCookies(cookie('allowed', '1', { domain: 'b.test' }), cookie('planted', '1', { domain: 'bank.test' })),
    );

    assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed out');
    assert.deepEqual(filesHolding(agent.dir, bank.token), []);
    assert.deepEqual(await api.cookies(), { refresh: bank.token, sid: '1', allowed: '1' });
    assert.deepEqual(reasonsIn(await agent.run('status')), { planted: 'site_not_allowed' });
  });

  it('cannot commit with --read-only', async () => {
    const { agent, browser } = await taskWithToken('--read-only');
    const stored = await world.api.commit(session('1'));
    await agent.begin();
    await agent.toolCall(() => browser.setCookies(cookie('sid', '2')));

    assert.equal(await agent.refuse(/read.only/, 'commit'), 'read_only');

    assert.deepEqual(await world.api.snapshot(), stored);
  });

  it('is refused once the time of --ttl has passed', async () => {
    const manager = await world.newAgent();

    const { token, expires_at: expiresAt } = await manager.run('token', '--ttl', '1');

    assert.ok(expiresAt);
    await assertBecomes(
      async () => JSON.parse((await manager.withRunToken(token).try('stage', '--json')).stdout).code,
      'unauthorized',
    );
  });

  it("reads the token's file again when the service refuses it", async () => {
    const { api, proxy } = world;
    const { agent, browser, token } = await taskWithToken('--run-id', 'first');
    const file = path.join(scratchDir(), 'token');
    fs.writeFileSync(file, token, { mode: 0o600 });
    await agent
      .through(proxy)
      .with({ env: { AUTHSTATE_RUN_TOKEN_FILE: file } })
      .reside();

    fs.writeFileSync(file, await api.runToken({ run_id: 'second' }));
    proxy.expire(token);
    await agent.toolCall(() => browser.setCookies(cookie('sid', '1')));

    await assertBecomes(() => api.cookies(), { sid: '1' });
  });
});
