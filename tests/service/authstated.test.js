import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { beforeEach, describe, it } from 'node:test';
import { API_BASE, assertProblem } from '../harness/api.js';
import { askWorker } from '../harness/fastcgi.js';
import { modeOf, readText, scratchDir } from '../harness/files.js';
import { useStack } from '../harness/fixtures.js';
import { assertRefusal, assertStatus, childrenOf, output, program, run, start } from '../harness/programs.js';
import { waitFor } from '../harness/wait.js';

const AUTHSTATED = program('authstated');
const COMMANDS = ['serve', 'keygen', 'token', 'migrate', 'rotate-key', 'prune', 'check'];

describe('authstated', () => {
  const world = useStack();
  let env;
  let databases = 0;

  // Every setting is this test's own, so that no command falls back on a system path.
  beforeEach(() => {
    const dir = scratchDir();
    env = {
      AUTHSTATE_DATABASE_URL: world.stack.databaseUrl,
      AUTHSTATE_KEY_FILE: path.join(dir, 'keys'),
      AUTHSTATE_NGINX_FILE: path.join(dir, 'token.conf'),
      AUTHSTATE_SOCKET: path.join(dir, 'socket'),
    };
  });

  const attempt = (args, input) => run(AUTHSTATED, args, { env, input });
  const succeed = (args, input) => output(AUTHSTATED, args, { env, input });
  const health = () => askWorker(env.AUTHSTATE_SOCKET, { REQUEST_METHOD: 'GET', DOCUMENT_URI: '/healthz' });

  async function useEmptyDatabase() {
    const name = `empty${databases++}`;
    await world.stack.sql('CREATE DATABASE :"name"', { name });
    env.AUTHSTATE_DATABASE_URL += `&dbname=${name}`;
  }

  /** Runs `action` while `serve` does, which must then end cleanly on SIGTERM. */
  async function whileServing(args, action) {
    await succeed(['keygen']);
    const server = start(AUTHSTATED, ['serve', ...args], { env });
    try {
      await waitFor('authstated to serve', () => server.output.stderr);
      await action(server);
    } finally {
      server.kill('SIGTERM');
      assertStatus(await server.ended, 0);
    }
  }

  it('prints its version, and help for itself and each command', async () => {
    assert.match(await succeed(['--version']), /^authstated \d+\.\d+/);
    const help = await succeed(['--help']);
    for (const command of COMMANDS) {
      assert.match(help, new RegExp(`^  ${command} `, 'm'));
      assert.match(await succeed([command, '--help']), new RegExp(`^Usage: authstated ${command} `));
    }
  });

  it('exits 2 on a wrong call, and names the mistake', async () => {
    for (const [args, pattern] of [
      [['launch'], /'launch' is not a command/],
      [['keygen', '--colour'], /--colour/],
      [['keygen', 'extra'], /'extra'/],
      [['keygen', '--key-file', ''], /--key-file is empty/],
      [['serve', '--workers', '0'], /--workers must be/],
      [['serve', '--max-host-bytes', 'many'], /--max-host-bytes must be/],
    ]) {
      assertRefusal(await attempt(args), 2, pattern);
    }
    assert.match(assertStatus(await attempt([]), 2).stderr, /^Usage: /);
  });

  it('has no default key file or database', async () => {
    env = { ...env, AUTHSTATE_KEY_FILE: undefined, AUTHSTATE_DATABASE_URL: undefined };

    assertRefusal(
      await attempt(['serve', '--database-url', world.stack.databaseUrl]),
      2,
      /--key-file or set AUTHSTATE_KEY_FILE/,
    );
    assertRefusal(await attempt(['migrate']), 2, /--database-url or set AUTHSTATE_DATABASE_URL/);
  });

  it('keygen writes a private file with a new key, and never overwrites one', async () => {
    await succeed(['keygen']);
    const keys = readText(env.AUTHSTATE_KEY_FILE);

    assertRefusal(await attempt(['keygen']), 1, /exists/);

    assert.equal(readText(env.AUTHSTATE_KEY_FILE), keys);
    assert.equal(modeOf(env.AUTHSTATE_KEY_FILE), 0o600);
    assert.notEqual(keys, readText(world.stack.path('keys')));
  });

  it('token prints a token that its file does not hold, and replaces the file only when told to', async () => {
    const token = await succeed(['token']);
    const file = readText(env.AUTHSTATE_NGINX_FILE);
    assert.match(token, /^\S{32,}\n$/);
    assert.ok(!file.includes(token.trim()));
    assert.equal(modeOf(env.AUTHSTATE_NGINX_FILE), 0o600);

    assertRefusal(await attempt(['token']), 1, /--replace/);
    assert.equal(readText(env.AUTHSTATE_NGINX_FILE), file);

    assert.notEqual(await succeed(['token', '--replace']), token);
    assert.notEqual(readText(env.AUTHSTATE_NGINX_FILE), file);
  });

  it('token --stdin refuses a token that is short or not printable', async () => {
    for (const token of ['', 'x'.repeat(31), `${'x'.repeat(32)}\x01x`, `${'x'.repeat(32)}\n${'y'.repeat(32)}`]) {
      assertRefusal(await attempt(['token', '--stdin'], token), 1, /32 or more printable/);
    }
    assert.ok(!fs.existsSync(env.AUTHSTATE_NGINX_FILE));
  });

  it('token --stdin makes nginx accept any printable token, exactly, in place of the old one', async () => {
    const { stack, api } = world;
    const token = 'Made-up token: $uri "quoted" {braced}; \\ # \'too\'';
    const install = (text) =>
      stack.without('nginx', () =>
        succeed(
          ['token', '--stdin', '--replace', '--nginx-file', stack.path('nginx', 'authstate', 'token.conf')],
          text,
        ),
      );

    await install(`${token}\n`);

    assert.equal((await api.with({ token }).trySnapshot()).status, 200);
    assertProblem(await api.with({ token: token.toLowerCase() }).trySnapshot(), 401, 'unauthorized');
    assertProblem(await api.trySnapshot(), 401, 'unauthorized');
    await install(api.token);
  });

  it('migrate applies the schema once, even when run twice at a time', async () => {
    await useEmptyDatabase();

    const reports = await Promise.all([succeed(['migrate']), succeed(['migrate'])]);

    assert.deepEqual(reports.map((report) => report.includes('(0 applied now)')).sort(), [false, true]);
  });

  it('migrate refuses a schema that is newer than it knows', async () => {
    await useEmptyDatabase();
    await succeed(['migrate']);
    await output('psql', ['-Xc', "INSERT INTO authstate_migrations VALUES ('future.sql')", env.AUTHSTATE_DATABASE_URL]);

    assertRefusal(await attempt(['migrate']), 1, /upgrade it/);
  });

  it('migrate says why it cannot connect, without the password', async () => {
    for (const [url, pattern] of [
      [`host=${scratchDir()} password=made-up-password`, /cannot reach the database/],
      ['postgresql://user:made-up-password@[', /database URL must look like/],
    ]) {
      const result = await attempt(['migrate', '--database-url', url]);
      assertRefusal(result, 1, pattern);
      assert.doesNotMatch(result.stderr, /made-up-password/);
    }
  });

  it('serve starts as many workers as asked on a private socket, and removes it on SIGTERM', async () => {
    await whileServing(['--workers', '3'], async ({ pid }) => {
      await waitFor('three workers', () => childrenOf(pid).length === 3);
      assert.equal((await health()).status, 200);
      assert.equal(modeOf(env.AUTHSTATE_SOCKET), 0o600);
    });

    assert.ok(!fs.existsSync(env.AUTHSTATE_SOCKET));
  });

  it('serve asks for a migration until there has been one', async () => {
    await useEmptyDatabase();

    await whileServing([], async ({ output: log }) => {
      assertProblem(await health(), 503, 'database_unavailable');
      await waitFor('the advice to migrate', () => log.stderr.includes("run 'authstated migrate'"));
      await succeed(['migrate']);
      assert.equal((await health()).status, 200);
    });
  });

  it('serve refuses a body over --max-request-bytes without waiting for it', async () => {
    await whileServing(['--max-request-bytes', '1000'], async () => {
      const reply = await askWorker(env.AUTHSTATE_SOCKET, {
        REQUEST_METHOD: 'POST',
        DOCUMENT_URI: `${API_BASE}/commit`,
        CONTENT_LENGTH: '1001',
        AUTHSTATE_CALLER: 'internal',
        HTTP_X_USER_ID: world.api.user,
      });

      assertProblem(reply, 413, 'request_too_large');
      assert.match(reply.body.detail, /\b1000 bytes/);
    });
  });

  it('serve leaves a socket that is in use to its owner', async () => {
    await whileServing([], async () => {
      assertRefusal(await attempt(['serve']), 1, /another program is listening/);
      assert.equal((await health()).status, 200);
    });
  });

  it('serve refuses a socket path that holds a file or is too long, and an unknown group', async () => {
    await succeed(['keygen']);
    const keys = readText(env.AUTHSTATE_KEY_FILE);

    assertRefusal(await attempt(['serve', '--socket', env.AUTHSTATE_KEY_FILE]), 1, /is not a socket/);
    assertRefusal(await attempt(['serve', '--socket', env.AUTHSTATE_SOCKET + 'x'.repeat(108)]), 1, /over the limit/);
    assertRefusal(await attempt(['serve', '--socket-group', 'no-such-group']), 1, /no group called no-such-group/);

    assert.equal(readText(env.AUTHSTATE_KEY_FILE), keys);
  });

  it('serve refuses a key file that is missing, empty, damaged or open to others', async () => {
    const file = env.AUTHSTATE_KEY_FILE;
    assertRefusal(await attempt(['serve']), 1, /authstated keygen/);

    for (const [content, mode, pattern] of [
      ['# a comment\n', 0o600, /holds no key/],
      ['# a comment\nmade-up-key\n', 0o600, /line 2 is not a key/],
      [readText(world.stack.path('keys')), 0o640, /chmod 600/],
    ]) {
      fs.writeFileSync(file, content);
      fs.chmodSync(file, mode);
      assertRefusal(await attempt(['serve']), 1, pattern);
    }
    assert.ok(!fs.existsSync(env.AUTHSTATE_SOCKET));
  });
});
