import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { atExit } from './cleanup.js';
import { readText, scratchDir } from './files.js';
import { isAlive, output } from './programs.js';
import { DEADLINE_MS, waitFor } from './wait.js';

const PROGRAM = fileURLToPath(new URL('../../node_modules/.bin/agent-browser', import.meta.url));

/** The release that the benchmarks install: the program itself, so that its Node launcher adds neither time nor memory. */
export function peerAgentBrowser() {
  const name = `../peers/node_modules/agent-browser/bin/agent-browser-linux-${process.arch}`;
  const program = fileURLToPath(new URL(name, import.meta.url));
  fs.chmodSync(program, 0o755);
  return program;
}

/**
 * Starts agent-browser's daemon on `browser`: {command, env, daemon, stop}. `command` runs one command, `env` leads
 * other clients to the daemon, and `daemon` is its process id.
 * agent-browser reaches the network by itself only in `install`, `upgrade`, `doctor` and `chat`.
 */
export async function startAgentBrowser(browser, program = PROGRAM) {
  const dir = scratchDir();
  const env = {
    AGENT_BROWSER_SOCKET_DIR: dir,
    AGENT_BROWSER_IDLE_TIMEOUT_MS: `${DEADLINE_MS}`,
    AGENT_BROWSER_NO_VERSION_CHECK: '1',
    DO_NOT_TRACK: '1',
  };
  const command = async (...args) => (await output(program, ['--cdp', String(browser.port), ...args], { env })).trim();

  await command('open', 'about:blank');
  const daemon = Number(readText(path.join(dir, 'default.pid')));
  const forget = atExit(() => isAlive(daemon) && process.kill(daemon, 'SIGKILL'));
  async function stop() {
    await command('close');
    await waitFor("agent-browser's daemon to end", () => !isAlive(daemon));
    forget();
  }
  return { command, env, daemon, stop };
}

/** Calls `action` with a function that runs an agent-browser command in `browser`, and then ends its daemon. */
export async function withAgentBrowser(browser, action) {
  const { command, stop } = await startAgentBrowser(browser);
  try {
    return await action(command);
  } finally {
    await stop();
  }
}
