import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { filesHolding, scratchDir } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { assertRefusal, assertStatus } from '../harness/programs.js';
import { cookie, session } from '../harness/state.js';

const COMMANDS = ['stage', 'inject', 'heal', 'export', 'commit', 'clear', 'run', 'hook', 'token', 'status', 'doctor'];

describe('cdp-agent, when something is wrong', () => {
  const world = useTasks();

  /** `during` gets a function that has every command that needs the service fail. The task's work must survive. */
  async function assertWorkSurvives(during) {
    const { agent, browser } = await world.begunTask(session('1'));
    await browser.setCookies(cookie('sid', 'unsent'));
    await agent.run('export', '--final');

    await during(async (pattern, code, changes = {}) => {
      const failing = agent.with({ api: world.api.with(changes) });
      for (const args of [['commit'], ['stage', '--discard'], ['clear']]) {
        assert.equal(await failing.refuse(pattern, ...args), code, args[0]);
      }
    });

    assert.deepEqual(await world.api.cookies(), { sid: '1' });
    assert.notDeepEqual(filesHolding(agent.dir, 'unsent'), []);
    await agent.run('commit');
    assert.deepEqual(await world.api.cookies(), { sid: 'unsent' });
  }

  it('says that the token is wrong, without showing it, and loses nothing', () =>
    assertWorkSurvives((fail) => fail(/^(?!.*made-up).*token/i, 'unauthorized', { token: 'made-up-'.repeat(5) })));

  for (const [service, pattern, code] of [
    ['nginx', /service/, 'service_unavailable'],
    ['authstated', /service|authstated|worker/, 'service_unavailable'],
    ['postgres', /database/, 'database_unavailable'],
  ]) {
    it(`says what is away without ${service}, and loses nothing`, () =>
      assertWorkSurvives((fail) => world.stack.without(service, () => fail(pattern, code))));
  }

  it('stages nothing from an address that is not the service', async () => {
    const agent = await world.newAgent();

    await agent
      .with({ api: world.api.with({ url: world.sites.origin('127.0.0.1') }) })
      .refuse(/service|--url/, 'stage');

    assert.ok(!fs.existsSync(agent.path('base.json')));
  });

  it('names the address at which the browser is away, and still commits what was exported', async () => {
    const { agent, browser } = await world.begunTask(session('1'));
    await agent.toolCall(() => browser.setCookies(cookie('sid', '2')));
    await browser.kill();

    for (const args of [
      ['inject', '--wait', '1'],
      ['heal', '--wait', '0'],
      ['export', '--final'],
    ]) {
      await agent.refuse(new RegExp(`127\\.0\\.0\\.1:${browser.port}`), ...args);
    }

    await agent.run('commit');
    assert.deepEqual(await world.api.cookies(), { sid: '2' });
  });

  it('waits in inject for a browser that starts late', async () => {
    const { agent, browser } = await world.newTask();
    await world.api.commit(session('1'));
    await agent.run('stage');
    await browser.kill();

    await Promise.all([agent.run('inject'), browser.launch()]);

    assert.deepEqual(await browser.cookies(), { sid: '1' });
  });

  it('says to stage when there is nothing to inject', async () => {
    const { agent } = await world.newTask();

    await agent.refuse(/stage/, 'inject');
  });

  it('exits 2 on a wrong call, and names the mistake', async () => {
    const agent = await world.newAgent();

    for (const [args, env, pattern] of [
      [['stage'], { AUTHSTATE_URL: undefined }, /--url/],
      [['stage'], { AUTHSTATE_USER: undefined }, /--user/],
      [['stage'], { AUTHSTATE_TOKEN: undefined }, /AUTHSTATE_TOKEN/],
      [['stage', '--token', 'made-up'], {}, /--token/],
      [['stage', '--owner', 'somebody'], {}, /--owner/],
      [['clear', '--site', 'https://a.test/'], {}, /--site/],
      [['commit', '--base-version', 'latest'], {}, /--base-version/],
      [['inject', '--adopt', '--wipe'], {}, /--adopt/],
      [['export', 'now'], {}, /'now'/],
    ]) {
      assertRefusal(await agent.with({ env }).try(...args), 2, pattern);
    }
    assert.equal((await world.api.snapshot()).version, 0);
  });

  it('has help for each command', async () => {
    const agent = await world.newAgent();

    for (const command of COMMANDS) {
      const { stdout } = assertStatus(await agent.try(command, '--help'), 0);
      assert.match(stdout, new RegExp(`^Usage: cdp-agent ${command} [^]*--json`));
    }
  });

  it("names a token's file that is missing, and reads it once it is there", async () => {
    const file = path.join(scratchDir(), 'secret-file');
    const agent = (await world.newAgent()).with({ env: { AUTHSTATE_TOKEN: undefined, AUTHSTATE_TOKEN_FILE: file } });

    await agent.refuse(/secret-file/, 'stage');
    fs.writeFileSync(file, `${world.api.token}\n`, { mode: 0o600 });

    assert.deepEqual(await agent.run('stage'), { version: 0 });
  });
});
