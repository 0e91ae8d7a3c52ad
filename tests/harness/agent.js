import assert from 'node:assert/strict';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { readText, scratchDir } from './files.js';
import { assertRefusal, assertStatus, program, start } from './programs.js';
import { Resident } from './resident.js';

const SERVICE_COMMANDS = ['stage', 'commit', 'clear', 'token', 'import', 'dump', 'ls', 'run', 'login', 'doctor'];
const BROWSER_COMMANDS = ['inject', 'heal', 'export', 'hook', 'run', 'doctor'];

/** Why each item of a report was skipped: by its name, or by its scope if it has none. */
export function reasonsIn({ skipped }) {
  return Object.fromEntries(skipped.map(({ name, scope, reason }) => [name ?? scope, reason]));
}

/**
 * cdp-agent on one work folder. As in a real task, only the commands that need the service get its address and token,
 * and no command is left to a default folder or debugging port.
 */
export class Agent {
  /**
   * `api` is an Api, which says where the service is and who the user is, or null for an agent that knows neither.
   * `browser` has the `url` of CDP. `input` is every command's standard input.
   */
  constructor({ api, browser, dir = path.join(scratchDir(), 'work'), env = {}, input }) {
    Object.assign(this, { api, browser, dir, env, input });
  }

  /** The same agent with some of the constructor's settings changed. */
  with(changes) {
    return new Agent({ ...this, ...changes });
  }

  /** The same agent, reaching the service through a FaultyProxy. */
  through(proxy) {
    return this.with({ api: this.api.with({ url: proxy.url }) });
  }

  /** The same agent, holding a run token in place of the internal one. */
  withRunToken(token) {
    return this.with({ api: this.api.with({ token: undefined }), env: { ...this.env, AUTHSTATE_RUN_TOKEN: token } });
  }

  #start(command, args, options) {
    const flags = BROWSER_COMMANDS.includes(command) ? ['--cdp', this.browser.url] : [];
    const env = { AUTHSTATE_DIR: this.dir, AUTHSTATE_CDP: this.browser.url };
    if (this.api && SERVICE_COMMANDS.includes(command)) {
      const { url, token, user, profile } = this.api;
      Object.assign(env, {
        AUTHSTATE_URL: url,
        AUTHSTATE_TOKEN: token,
        AUTHSTATE_USER: user,
        AUTHSTATE_PROFILE: profile,
      });
    }
    return start(program('cdp-agent'), [command, ...flags, ...args], {
      env: { ...env, ...this.env },
      input: this.input,
      ...options,
    });
  }

  /** Starts a command: see start() in programs.js. */
  start(command, ...args) {
    return this.#start(command, args);
  }

  /** Runs a command, whatever comes of it: {status, stdout, stderr}. */
  try(command, ...args) {
    return this.start(command, ...args).ended;
  }

  /** Runs a command that must succeed, and returns its JSON report. */
  async run(command, ...args) {
    return JSON.parse(assertStatus(await this.try(command, '--json', ...args), 0).stdout);
  }

  /** Runs a command that must fail with one line that matches `pattern`, and returns the failure's code. */
  async refuse(pattern, command, ...args) {
    const result = await this.try(command, '--json', ...args);
    assertRefusal(result, 1, pattern);
    const { error, code } = JSON.parse(result.stdout);
    assert.match(error, pattern);
    return code;
  }

  /** The start of a task. Returns the report of inject. */
  async begin(...injectArgs) {
    await this.run('stage');
    return this.run('inject', ...injectArgs);
  }

  /** The end of a task. Returns the report of commit. */
  async finish(...commitArgs) {
    await this.run('export', '--final');
    return this.run('commit', ...commitArgs);
  }

  /** Ends a task that must have nothing to commit, and must leave the store as it is. */
  async finishUnchanged() {
    const stored = await this.api.snapshot();
    assert.equal((await this.finish()).outcome, 'unchanged');
    assert.deepEqual(await this.api.snapshot(), stored);
  }

  /** Does `action` as a browser tool's call, between heal and export, and returns what it gave. */
  async toolCall(action) {
    await this.run('heal');
    const result = await action();
    await this.run('export');
    return result;
  }

  /** Starts `run` with no command, and returns its Resident once it is ready. */
  reside(...args) {
    return Resident.whenReady(this.#start('run', args, { timeoutMs: 0 }));
  }

  /** Hands `hook` an event, or any text. It must exit 0 and keep standard output empty. Returns its warnings. */
  async hook(event) {
    const input =
      typeof event === 'string' ? event : JSON.stringify({ session_id: 'made-up', cwd: this.dir, ...event });
    const { stdout, stderr } = assertStatus(await this.with({ input }).try('hook'), 0);
    assert.equal(stdout, '');
    return stderr;
  }

  path(name) {
    return path.join(this.dir, name);
  }

  /** A work file, parsed. */
  read(name) {
    return JSON.parse(readText(this.path(name)));
  }
}

/** The end of a `run` command line, for a task that visits `urls` and prints their titles. */
export function visiting(...urls) {
  return ['--', process.execPath, fileURLToPath(new URL('visit.js', import.meta.url)), ...urls];
}
