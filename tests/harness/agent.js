import path from 'node:path';
import { readText, scratchDir } from './files.js';
import { assertStatus, program, start } from './programs.js';

const SERVICE_COMMANDS = ['stage', 'commit', 'clear'];
const BROWSER_COMMANDS = ['inject', 'heal', 'export'];

/**
 * cdp-agent on one work folder. As in a real task, only the manager's commands get the service's address and token,
 * and no command is left to a default folder or debugging port.
 */
export class Agent {
  /** `api` is an Api, which says where the service is and who the user is. `browser` has the `url` of CDP. */
  constructor({ api, browser, dir = path.join(scratchDir(), 'work'), env = {} }) {
    Object.assign(this, { api, browser, dir, env });
  }

  /** The same agent with some of {api, browser, dir, env} changed. */
  with(changes) {
    return new Agent({ ...this, ...changes });
  }

  /** Starts a command: see start() in programs.js. */
  start(command, ...args) {
    const flags = ['--dir', this.dir];
    const env = {};
    if (BROWSER_COMMANDS.includes(command)) flags.push('--cdp', this.browser.url);
    if (SERVICE_COMMANDS.includes(command)) {
      const { url, token, user, profile } = this.api;
      Object.assign(env, { AUTHSTATE_URL: url, AUTHSTATE_TOKEN: token, AUTHSTATE_USER: user, AUTHSTATE_PROFILE: profile });
    }
    return start(program('cdp-agent'), [command, ...flags, ...args], { env: { ...env, ...this.env } });
  }

  /** Runs a command, whatever comes of it: {status, stdout, stderr}. */
  try(command, ...args) {
    return this.start(command, ...args).ended;
  }

  /** Runs a command that must succeed, and returns its JSON report. */
  async run(command, ...args) {
    return JSON.parse(assertStatus(await this.try(command, '--json', ...args), 0).stdout);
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

  path(name) {
    return path.join(this.dir, name);
  }

  /** A work file, parsed. */
  read(name) {
    return JSON.parse(readText(this.path(name)));
  }
}
