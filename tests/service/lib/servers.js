// The parts of a deployment that has outgrown authstate-local: other databases, a pooler, and more hosts.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { atExit } from '../../harness/cleanup.js';
import { readText } from '../../harness/files.js';
import { childrenOf, isAlive, isRoot, output, program, run, start } from '../../harness/programs.js';
import { freePort } from '../../harness/server.js';
import { Stack } from '../../harness/stack.js';
import { assertBecomes, waitFor } from '../../harness/wait.js';

const POSTGRES_BIN = (await output('pg_config', ['--bindir'])).trim();

/** Neither PostgreSQL nor PgBouncer runs as root. */
function unprivileged(file, args) {
  return isRoot
    ? ['setpriv', ['--reuid=postgres', '--regid=postgres', '--clear-groups', file, ...args], { cwd: '/', timeoutMs: 0 }]
    : [file, args, { timeoutMs: 0 }];
}

/** Sends a signal to a process and to its children. */
export function signalTree(pid, signal) {
  // Stopped first, so that it starts no more of them.
  process.kill(pid, 'SIGSTOP');
  const pids = [pid, ...childrenOf(pid)];
  for (const each of pids.filter(isAlive).reverse()) process.kill(each, signal);
  return pids;
}

export async function killTree(pid) {
  const pids = signalTree(pid, 'SIGKILL');
  await waitFor('the killed processes to go', () => !fs.existsSync(`/proc/${pid}`) && !pids.some(isAlive));
}

/** Runs `action` while a process and its children are frozen. */
export async function whileFrozen(pid, action) {
  signalTree(pid, 'SIGSTOP');
  try {
    return await action();
  } finally {
    signalTree(pid, 'SIGCONT');
  }
}

/** Runs authstated with a stack's database and key file. */
export function authstated(stack, args, env = {}, options = {}) {
  const settings = { AUTHSTATE_DATABASE_URL: stack.databaseUrl, AUTHSTATE_KEY_FILE: stack.path('keys'), ...env };
  return run(program('authstated'), args, { env: settings, ...options });
}

/** A server that speaks PostgreSQL's protocol on a unix socket in a folder of its own. */
class Server {
  async prepare() {
    this.dir = fs.mkdtempSync(path.join(os.tmpdir(), 'authstate-db-'));
    atExit(() => fs.rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 }));
    if (isRoot) await output('chown', ['postgres', this.dir]);
    this.port = await freePort();
    this.url = urlOf(this);
    return this;
  }

  async launch(file, args) {
    this.process = start(...unprivileged(file, args));
    await waitFor(`${file} to answer`, async () => (await run('pg_isready', ['-d', this.url])).status === 0);
    return this;
  }

  async sql(statement) {
    return (await output('psql', ['-XAtqc', statement, this.url])).trim();
  }

  async kill() {
    if (isAlive(this.process.pid)) await killTree(this.process.pid);
  }

  /** SIGQUIT lets PostgreSQL give back its shared memory. */
  async stop() {
    this.process.kill('SIGQUIT');
    await this.process.ended;
  }
}

/** A connection string that names these servers in turn. */
export function urlOf(...servers) {
  const list = (member) => servers.map((server) => server[member]).join();
  return `host=${list('dir')} port=${list('port')} user=authstate dbname=postgres`;
}

export class Postgres extends Server {
  static async primary() {
    const server = await new Postgres().prepare();
    await server.#fill('initdb', ['-U', 'authstate', '-A', 'trust', '-E', 'UTF8', '--no-locale']);
    await output(program('authstated'), ['migrate', '--database-url', server.url]);
    return server;
  }

  /** A standby of this one, without which this one acknowledges no commit. */
  async addSynchronousStandby() {
    const standby = await new Postgres().prepare();
    await standby.#fill('pg_basebackup', ['-d', this.url, '--write-recovery-conf', '--checkpoint=fast']);
    await this.#requireStandby('*');
    await assertBecomes(() => this.sql('SELECT sync_state FROM pg_stat_replication'), 'sync');
    return standby;
  }

  async promote() {
    await this.#requireStandby('');
    await this.sql('SELECT pg_promote()');
  }

  async #requireStandby(names) {
    await this.sql(`ALTER SYSTEM SET synchronous_standby_names = '${names}'`);
    await this.sql('SELECT pg_reload_conf()');
  }

  async #fill(tool, args) {
    const data = path.join(this.dir, 'data');
    await output(...unprivileged(path.join(POSTGRES_BIN, tool), ['--no-sync', '-D', data, ...args]));
    const settings = ['-k', this.dir, '-p', String(this.port), '-c', 'listen_addresses=', '-c', 'shared_buffers=16MB'];
    await this.launch(path.join(POSTGRES_BIN, 'postgres'), ['-D', data, ...settings]);
  }
}

export class PgBouncer extends Server {
  /** In transaction mode, with fewer connections to `postgres` than there are workers. */
  static async before(postgres) {
    const pooler = await new PgBouncer().prepare();
    const file = path.join(pooler.dir, 'pgbouncer.ini');
    const lines = ['[databases]', `postgres = ${postgres.url}`, '[pgbouncer]', 'auth_type = any'];
    const pool = ['pool_mode = transaction', 'default_pool_size = 2', 'server_round_robin = 1'];
    const socket = [`unix_socket_dir = ${pooler.dir}`, `listen_port = ${pooler.port}`];
    fs.writeFileSync(file, [...lines, ...pool, ...socket, ''].join('\n'), { mode: 0o644 });
    return pooler.launch(fs.existsSync('/usr/sbin/pgbouncer') ? '/usr/sbin/pgbouncer' : 'pgbouncer', [file]);
  }

  stop() {
    return this.kill();
  }
}

/** An nginx and workers with no database of their own. */
export class Host extends Stack {
  /** `like` is another host, whose key file this one gets a copy of. */
  static async on(databaseUrl, { like, env } = {}) {
    const host = new Host();
    await host.up('nginx');
    host.database = databaseUrl;
    if (like) host.copyKeysFrom(like);
    else await authstated(host, ['keygen']);
    const group = isRoot ? ['--socket-group', (await output('id', ['-g', 'nobody'])).trim()] : [];
    const args = ['serve', '--database-url', databaseUrl, '--key-file', host.path('keys'), '--socket', host.socket];
    host.workers = start(program('authstated'), [...args, ...group], { env, timeoutMs: 0 });
    await waitFor('the workers to serve', () => host.workers.output.stderr);
    return host;
  }

  get databaseUrl() {
    return this.database;
  }

  copyKeysFrom(other) {
    fs.writeFileSync(this.path('keys.new'), readText(other.path('keys')), { mode: 0o600 });
    fs.renameSync(this.path('keys.new'), this.path('keys'));
  }

  async stop() {
    this.workers.kill('SIGTERM');
    fs.writeFileSync(this.path('log', 'authstated.log'), (await this.workers.ended).stderr);
    await super.stop();
  }
}

/** Has nginx read its files again, and waits until none of its old workers is left. */
export async function reloadNginx(stack) {
  const old = childrenOf(stack.pid('nginx'));
  process.kill(stack.pid('nginx'), 'SIGHUP');
  await waitFor('nginx to reload', () => !old.some(isAlive));
}
