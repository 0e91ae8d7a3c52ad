import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { API_BASE } from '../harness/api.js';
import { scratchDir } from '../harness/files.js';
import { output } from '../harness/programs.js';
import { COOKIE_VALUE_LENGTH } from './states.js';

export const CONNECTIONS = 8;

/** Where a body holds this, each request has a new value of the same length. */
export const FRESH_VALUE = '@'.repeat(COOKIE_VALUE_LENGTH);

const SCRIPT = fileURLToPath(new URL('load.lua', import.meta.url));
const COUNTER_DIGITS = 10;
// For the headers, and the members around a state.
const SPARE_BYTES = 1000;
const folder = scratchDir();

function headOf({ api, headers }, route, body) {
  const all = {
    Host: new URL(api.url).host,
    'X-Internal-Token': api.token,
    'X-User-Id': api.user,
    ...(body && { 'Content-Type': 'application/json', 'Content-Length': Buffer.byteLength(body) }),
    ...headers,
  };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${body ? 'POST' : 'GET'} ${new URL(api.url + API_BASE + route).pathname} HTTP/1.1\r\n${lines.join('')}\r\n`;
}

/**
 * Sends one kind of request for `seconds`, as each of `callers` ({api, headers}) in turn, and gives {replies, seconds}.
 * Fails if any reply is an error, or if on average they do not have a body of `bodyBytes`, and little besides.
 */
export async function runWrk({ callers, route, body = '', bodyBytes = 0, seconds, connections = CONNECTIONS }) {
  const [before, after = ''] = body.split(FRESH_VALUE);
  const prefix = randomBytes(COOKIE_VALUE_LENGTH).toString('base64').slice(0, COOKIE_VALUE_LENGTH - COUNTER_DIGITS);
  const parts = {
    heads: callers.map((caller) => headOf(caller, route, body)).join(''),
    before,
    value: body && `${prefix}%0${COUNTER_DIGITS}d`,
    after,
  };
  for (const [name, text] of Object.entries(parts)) fs.writeFileSync(path.join(folder, name), text);

  const options = ['-t1', `-c${connections}`, `-d${seconds}s`, '--timeout', '30s', '-s', SCRIPT];
  const printed = await output('wrk', [...options, callers[0].api.url, '--', folder], { timeoutMs: (seconds + 60) * 1000 });
  const result = JSON.parse(printed.trim().split('\n').at(-1));
  const most = (result.replies + connections) * (bodyBytes + SPARE_BYTES);
  const plausible = result.bytes >= result.replies * bodyBytes && result.bytes <= most;
  assert.ok(result.replies > 0 && result.failed === 0 && plausible, `wrong or missing replies to ${route}:\n${printed}`);
  return result;
}
