import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { Api } from './api.js';
import { atExit } from './cleanup.js';
import { filesUnder, readText, scratchDir } from './files.js';
import { assertNoFaultReport, assertStatus, childrenOf, cleanEnv, output, program, run } from './programs.js';

const LOCAL = program('authstate-local');

/** A private PostgreSQL, workers and nginx, run by authstate-local. Its services are postgres, authstated and nginx. */
export class Stack {
  /** `env` holds settings for the workers, such as AUTHSTATE_WORKERS or AUTHSTATE_MAX_HOST_BYTES. */
  constructor({ dir = path.join(scratchDir(), 'stack'), env = {} } = {}) {
    this.dir = dir;
    this.env = env;
    this.forget = atExit(() => spawnSync(LOCAL, ['down', dir], { env: cleanEnv() }));
  }

  static async start(options) {
    const stack = new Stack(options);
    await stack.up();
    return stack;
  }

  /** Stops everything, and fails if a sanitizer wrote to a log. */
  async stop() {
    await this.down();
    this.forget();
    for (const file of filesUnder(this.path('log'))) assertNoFaultReport(readText(file), file);
  }

  local(action, ...services) {
    return run(LOCAL, [action, this.dir, ...services], { env: this.env });
  }

  async up(...services) {
    return assertStatus(await this.local('up', ...services), 0);
  }

  async down(...services) {
    return assertStatus(await this.local('down', ...services), 0);
  }

  /** Runs `action` while one service is stopped. */
  async without(service, action) {
    await this.down(service);
    try {
      return await action();
    } finally {
      await this.up();
    }
  }

  path(...names) {
    return path.join(this.dir, ...names);
  }

  /** The variables that DIR/env sets. */
  get variables() {
    const lines = readText(this.path('env')).matchAll(/^export (\w+)='(.*)'$/gm);
    return Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
  }

  get url() {
    return this.variables.AUTHSTATE_URL;
  }

  get token() {
    return this.variables.AUTHSTATE_TOKEN;
  }

  get databaseUrl() {
    return this.variables.AUTHSTATE_DATABASE_URL;
  }

  /** The workers' FastCGI socket. */
  get socket() {
    return path.join(readText(this.path('run', 'sockets')).trim(), 'authstated.sock');
  }

  pid(service) {
    return parseInt(readText(this.path('run', `${service}.pid`)), 10);
  }

  workerPids() {
    return childrenOf(this.pid('authstated'));
  }

  log(service) {
    return readText(this.path('log', `${service}.log`));
  }

  /** A client for a user that nothing else uses. */
  newUser() {
    return new Api({ url: this.url, token: this.token, user: `user-${randomUUID()}` });
  }

  /** Runs SQL, in which :'name' stands for `values.name`, and returns the rows as text. */
  async sql(statements, values = {}) {
    const bound = Object.entries(values).map(([name, value]) => `--set=${name}=${value}`);
    const args = ['-XAtq', '--set=ON_ERROR_STOP=1', ...bound, this.databaseUrl];
    return (await output('psql', args, { input: statements })).trim();
  }
}
