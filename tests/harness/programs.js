// Running the programs under test, and the system's tools.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { atExit } from './cleanup.js';
import { readText, scratchDir } from './files.js';
import { DEADLINE_MS } from './wait.js';

const binDir = path.resolve(
  process.env.AUTHSTATE_BIN || fileURLToPath(new URL('../../build/dev/bin', import.meta.url)),
);
const home = scratchDir();

const INHERITED = /^(PATH|LD_LIBRARY_PATH|(A|L|UB|T)SAN_OPTIONS|G_SLICE|G_DEBUG)$/;
const FAULT_REPORT = /\w+Sanitizer|: runtime error: |-(CRITICAL|WARNING) \*\*/;

export const isRoot = process.getuid() === 0;

/** For a test's `skip`: on an older Node, the reason why `what` cannot run. */
export function needsNode20(what) {
  return Number.parseInt(process.versions.node) < 20 && `${what} needs Node 20`;
}

/** Where one of the project's programs is: in AUTHSTATE_BIN, or else in build/dev/bin. */
export function program(name) {
  return path.join(binDir, name);
}

/** An environment with nothing of the caller's settings, tokens or proxies. An undefined value unsets. */
export function cleanEnv(extra = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  return { ...Object.fromEntries(inherited), HOME: home, ...extra };
}

/** Fails if `text` holds a report from a sanitizer or from GLib's own checks. */
export function assertNoFaultReport(text, source) {
  assert.ok(!FAULT_REPORT.test(text), `${source} reported a fault:\n${text}`);
}

/**
 * Starts a program. `output` grows as it writes, and `ended` gives {status, signal, stdout, stderr}.
 * One that outlasts `timeoutMs` is killed; 0 means no limit.
 */
export function start(file, args, { env = {}, cwd = home, input = '', timeoutMs = DEADLINE_MS } = {}) {
  const child = spawn(file, args, { env: cleanEnv(env), cwd });
  const kill = (signal) => child.kill(signal);
  const forget = atExit(() => kill('SIGKILL'));
  const timer = timeoutMs ? setTimeout(kill, timeoutMs, 'SIGKILL') : undefined;
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => (output[stream] += text));
  }
  // A program may end without reading its input.
  child.stdin.on('error', () => {}).end(input);

  const ended = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (status, signal) => resolve({ status, signal, ...output }));
  })
    .finally(() => {
      clearTimeout(timer);
      forget();
    })
    .then((result) => {
      assertNoFaultReport(result.stderr, path.basename(file));
      return result;
    });
  return { pid: child.pid, output, ended, kill };
}

export function run(file, args, options) {
  return start(file, args, options).ended;
}

export function assertStatus(result, status) {
  assert.equal(result.status, status, `ended with ${result.signal ?? result.status}, not ${status}:\n${result.stderr}`);
  return result;
}

/** Runs a program that must succeed, and returns what it printed. */
export async function output(file, args, options) {
  return assertStatus(await run(file, args, options), 0).stdout;
}

/** A refusal is the given exit status and one line on standard error. */
export function assertRefusal(result, status, pattern) {
  assertStatus(result, status);
  assert.match(result.stderr, /^[\w-]+: .+\n$/);
  assert.match(result.stderr, pattern);
}

/** The ids of a single-threaded process's children. */
export function childrenOf(pid) {
  return readText(`/proc/${pid}/task/${pid}/children`).split(' ').filter(Boolean).map(Number);
}

/** A process's resident memory, or with 'VmHWM' the most that it has had. */
export function residentMiB(pid, field = 'VmRSS') {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readText(`/proc/${pid}/status`))[1]) / 1024;
}

/** Whether a process exists and is more than an exit status waiting to be collected. */
export function isAlive(pid) {
  try {
    return !/\) Z /.test(readText(`/proc/${pid}/stat`));
  } catch {
    return false;
  }
}
