import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { afterEach, describe, it } from 'node:test';
import { modeOf, scratchDir } from '../harness/files.js';
import { useStack } from '../harness/fixtures.js';
import { assertRefusal, assertStatus, isAlive, output, program, run } from '../harness/programs.js';
import { close } from '../harness/server.js';
import { cookie } from '../harness/state.js';

const LOCAL = program('authstate-local');
const SERVICES = ['postgres', 'authstated', 'nginx'];

describe('authstate-local, in a folder with spaces, a quote and a long path', () => {
  const world = useStack({ dir: path.join(scratchDir(), "the user's logins", 'long '.repeat(30), 'stack') });
  const pids = () => SERVICES.map((service) => world.stack.pid(service));

  afterEach(() => world.stack.up());

  it('writes an env file that a shell can read', async () => {
    const { stack } = world;
    const script = '. "$1" && printenv AUTHSTATE_URL AUTHSTATE_TOKEN AUTHSTATE_USER AUTHSTATE_DATABASE_URL';

    const [url, token, user, databaseUrl] = (await output('sh', ['-c', script, 'sh', stack.path('env')])).split('\n');

    assert.match(url, /^http:\/\/127\.0\.0\.1:\d+$/);
    assert.equal((await world.api.with({ url, token, user }).snapshot()).user_id, 'local');
    assert.equal(await output('psql', ['-XAtc', 'SELECT 1', databaseUrl]), '1\n');
  });

  it('keeps the folder and its secrets private', () => {
    const { stack } = world;

    assert.equal(modeOf(stack.dir), 0o700);
    for (const name of ['env', 'keys', 'token']) assert.equal(modeOf(stack.path(name)), 0o600, name);
  });

  it('starts nothing twice', async () => {
    const before = pids();

    const { stdout } = await world.stack.up();

    assert.ok(stdout.includes(world.stack.url));
    assert.deepEqual(pids(), before);
  });

  it('stops every process, and comes back with the same data, address and token', async () => {
    const { stack, api } = world;
    const stored = await api.commit({ cookies: [cookie('sid', '1')] });
    const processes = [...pids(), ...stack.workerPids()];

    await stack.down();
    assert.deepEqual(processes.filter(isAlive), []);
    assert.ok(!fs.existsSync(path.dirname(stack.socket)));
    await stack.down();
    await stack.up();

    assert.deepEqual(await api.snapshot(), stored);
  });

  it('moves to another port when its own has been taken', async (t) => {
    const { stack, api } = world;
    const squatter = http.createServer();
    t.after(() => close(squatter));

    await stack.without('nginx', () => once(squatter.listen(Number(new URL(api.url).port), '127.0.0.1'), 'listening'));

    assert.notEqual(stack.url, api.url);
    assert.equal((await api.with({ url: stack.url }).snapshot()).version, 0);
  });

  it('reports what runs, and exits 0 only while the API answers', async () => {
    const { stack } = world;
    const { stdout } = assertStatus(await stack.local('status'), 0);
    for (const service of SERVICES) assert.ok(stdout.includes(`${service}: running, process ${stack.pid(service)}\n`));

    await stack.down('authstated');

    const result = await stack.local('status');
    assertRefusal(result, 1, /authstate-local up/);
    assert.match(result.stdout, /^authstated: stopped$/m);
  });

  it('does not stop a process that only has the id of one of its own', async () => {
    const { stack } = world;
    await stack.down('nginx');
    fs.writeFileSync(stack.path('run', 'nginx.pid'), `${stack.pid('authstated')} 1\n`);

    await stack.down('nginx');

    assert.ok(isAlive(stack.pid('authstated')));
  });

  it("shows the log's end when a service does not start", async () => {
    const { stack } = world;
    await stack.down('authstated');

    const result = await run(LOCAL, ['up', stack.dir], { env: { AUTHSTATE_WORKERS: '0' } });

    assert.match(assertStatus(result, 1).stderr, /authstated did not start[^]*AUTHSTATE_WORKERS must be/);
  });

  it('makes nothing on a wrong call, or for a folder that was never up', async () => {
    const dir = path.join(scratchDir(), 'stack');

    for (const args of [[], ['up'], ['start', dir], ['up', dir, 'redis']]) {
      assert.match(assertStatus(await run(LOCAL, args), 2).stderr, /^Usage: /);
    }
    for (const action of ['down', 'status'])
      assertRefusal(await run(LOCAL, [action, dir]), 1, /holds no local authstate/);
    assert.match(await output(LOCAL, ['up', dir, '--help']), /^Usage: /);

    assert.ok(!fs.existsSync(dir));
  });
});
