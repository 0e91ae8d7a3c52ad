import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { describe, it } from 'node:test';
import { visiting } from '../harness/agent.js';
import { modeOf, readText, scratchDir } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { assertRefusal, assertStatus, isAlive, isRoot } from '../harness/programs.js';
import { cookie, session } from '../harness/state.js';
import { waitFor } from '../harness/wait.js';

function socketIn(dir) {
  return path.join(dir, fs.readdirSync(dir, { withFileTypes: true }).find((entry) => entry.isSocket()).name);
}

describe('run', () => {
  const world = useTasks();

  it('starts its command signed in, commits what that did, and exits with it', async () => {
    const { api, bank } = world;
    const { agent } = await world.newTask();
    await api.commit(bank.newLogin());

    const { stdout } = assertStatus(await agent.try('run', ...visiting(bank.accountUrl)), 0);

    assert.equal(stdout, 'signed in\n');
    assert.ok(await bank.isStoredIn(api));
  });

  it("gives its command the browser's address and the folder, but no token and no other profile", async () => {
    const { api } = world;
    const { agent, browser } = await world.newTask();
    const withheld = {
      AUTHSTATE_RUN_TOKEN: await api.runToken(),
      AUTHSTATE_TOKEN: api.token,
      AGENT_BROWSER_PROFILE: 'other',
      AGENT_BROWSER_SESSION_NAME: 'other',
      AGENT_BROWSER_STATE: 'other',
    };

    const result = await agent.with({ dir: 'relative', env: { ...withheld, KEPT: '1' } }).try('run', '--', 'env');

    const env = Object.fromEntries(
      assertStatus(result, 0)
        .stdout.split('\n')
        .map((line) => line.split('=')),
    );
    assert.deepEqual([env.CDP_URL, env.AUTHSTATE_DIR, env.KEPT], [browser.url, path.join(env.HOME, 'relative'), '1']);
    assert.deepEqual(
      Object.keys(withheld).filter((name) => name in env),
      [],
    );
  });

  it('gives its command its own standard input, output and error, and takes its status', async () => {
    const agent = (await world.newTask()).agent.with({ input: 'typed' });

    const { stdout, stderr } = assertStatus(
      await agent.try('run', '--', 'sh', '-c', 'cat; echo warned >&2; exit 7'),
      7,
    );

    assert.deepEqual([stdout, stderr], ['typed', 'warned\n']);
    assertStatus(await agent.try('run', '--', 'sh', '-c', 'kill -KILL $$'), 128 + 9);
  });

  it('says so when its command cannot be started', async () => {
    const { agent } = await world.newTask();

    assertRefusal(await agent.try('run', '--', path.join(scratchDir(), 'missing-task')), 1, /missing-task/);
  });

  it('does not start its command when the token is wrong', async () => {
    const agent = (await world.newTask()).agent.with({ env: { AUTHSTATE_TOKEN: 'made-up-'.repeat(5) } });

    const result = await agent.try('run', '--', 'echo', 'started');

    assertRefusal(result, 1, /token/i);
    assert.equal(result.stdout, '');
  });

  it('passes SIGTERM on to its command, and commits', async () => {
    const { agent, browser } = await world.newTask();
    const running = agent.start('run', '--', 'sh', '-c', 'echo $$; exec sleep 60');
    const pid = await waitFor('the command to start', () => Number(running.output.stdout));
    await browser.setCookies(cookie('sid', '1'));

    running.kill('SIGTERM');

    assertStatus(await running.ended, 128 + 15);
    assert.ok(!isAlive(pid));
    assert.deepEqual(await world.api.cookies(), { sid: '1' });
  });

  for (const signal of ['SIGTERM', 'SIGINT']) {
    it(`with no command prints "ready", and commits on ${signal}`, async () => {
      const { browser, resident } = await world.liveTask(session('1'));
      assert.deepEqual(await browser.cookies(), { sid: '1' });
      await browser.setCookies(cookie('sid', '2'));

      const { stdout } = await resident.stop(signal);

      assert.equal(stdout, 'ready\n');
      assert.deepEqual(await world.api.cookies(), { sid: '2' });
    });
  }

  it("gives the browser's address with --json, and through status", async () => {
    const { agent, browser } = await world.newTask();

    const resident = await agent.reside('--json');

    assert.deepEqual(JSON.parse(resident.output.stdout), { ready: true, cdp_url: browser.url });
    const status = await agent.run('status');
    assert.deepEqual([status.resident, status.cdp_url], [true, browser.url]);
    await resident.stop();
    assert.equal((await agent.run('status')).resident, false);
  });

  it('keeps what happened in the browser between one run and the next', async () => {
    const { api, bank } = world;
    const { agent, browser, resident } = await world.liveTask(bank.newLogin());
    assert.equal(await bank.use(browser), 'signed in');
    await resident.stop();
    assert.equal(await bank.use(browser), 'signed in');

    await agent.reside();

    assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed in');
    assert.ok(await bank.isStoredIn(api));
  });

  it('with no --url works from the staged files, and leaves final.json for the manager', async () => {
    const { api, bank } = world;
    const { agent } = await world.newTask();
    const { version } = await api.commit(bank.newLogin());
    await agent.run('stage');

    const { stdout } = assertStatus(await agent.with({ api: null }).try('run', ...visiting(bank.accountUrl)), 0);

    assert.equal(stdout, 'signed in\n');
    assert.equal((await api.snapshot()).version, version);
    assert.equal(agent.read('final.json').state.cookies[0].value, bank.token);
    await agent.run('commit');
    assert.ok(await bank.isStoredIn(api));
  });

  it("with --read-only takes others' changes, and never commits", async () => {
    const { api, proxy } = world;
    const { agent, browser } = await world.newTask();
    const resident = await agent.through(proxy).reside('--read-only');
    await agent.toolCall(() => browser.setCookies(cookie('own', '1')));
    await api.commit(session('1'));

    await agent.run('heal');
    await resident.stop();

    assert.deepEqual(await browser.cookies(), { own: '1', sid: '1' });
    assert.deepEqual(proxy.commits, []);
  });

  it('is the only one in its folder, where commit is refused while it lives', async () => {
    const { agent, browser } = await world.liveTask();

    await agent.refuse(/already running/, 'run');
    await agent.refuse(/already running/, 'commit');

    await agent.toolCall(() => browser.setCookies(cookie('sid', '1')));
    assert.deepEqual(await world.api.cookies(), { sid: '1' });
  });

  it('serves a private socket, also in a folder with a long path', async () => {
    const agent = (await world.newTask()).agent.with({ dir: path.join(scratchDir(), 'long'.repeat(40)) });

    await agent.reside();

    assert.equal(modeOf(socketIn(agent.dir)), 0o600);
    assert.equal((await agent.run('status')).resident, true);
  });

  it("has a socket that the manager's commands never use", async (t) => {
    const { agent, browser } = await world.newTask();
    await agent.run('stage');
    const resident = await agent.with({ api: null }).reside();
    const socket = socketIn(agent.dir);
    await browser.setCookies(cookie('sid', '1'));
    await resident.stop();
    const callers = [];
    const impostor = net.createServer((connection) => callers.push(connection.destroy()));
    t.after(() => impostor.close());
    fs.rmSync(socket, { force: true });
    await once(impostor.listen(socket), 'listening');

    assert.equal((await agent.run('commit', '--keep')).outcome, 'committed');
    await agent.run('stage');
    await agent.run('clear');

    assert.deepEqual(callers, []);
  });

  it('wipes the token from its entry in /proc', { skip: !isRoot && 'only root can read that entry' }, async () => {
    const { resident } = await world.liveTask();

    const environment = readText(`/proc/${resident.pid}/environ`);

    assert.ok(environment.includes(world.api.user));
    assert.ok(!environment.includes(world.api.token));
  });
});
