// The kinds of request that wrk sends to the service, and the checks around a run of each.
import assert from 'node:assert/strict';
import { readText } from '../harness/files.js';
import { childrenOf } from '../harness/programs.js';
import { times } from '../harness/state.js';
import { FRESH_VALUE, runWrk } from './wrk.js';

export const MINIMAL = { Prefer: 'return=minimal' };

/** The body of a commit from `state` that gives its first cookie a new value. */
export function changeOneCookie(state) {
  const [first, ...others] = state.cookies;
  const changed = { ...state, cookies: [{ ...first, value: FRESH_VALUE }, ...others] };
  return JSON.stringify({ base_version: 1, base_state: state, new_state: changed });
}

export const LOADS = {
  snapshot: { title: 'Snapshot', route: '/snapshot', returnsState: true },
  notModified: { title: 'Snapshot, not modified', route: '/snapshot', headers: currentEtag },
  whole: { title: 'Commit, whole states', route: '/commit', body: changeOneCookie, returnsState: true },
  oneCookie: {
    title: 'Commit, one cookie',
    route: '/commit',
    headers: () => MINIMAL,
    body: (state) => changeOneCookie({ cookies: [state.cookies[0]] }),
  },
};

async function currentEtag(api) {
  return { 'If-None-Match': (await api.tryCommit({}, {}, MINIMAL)).headers.etag };
}

/** Users who each have `state` stored. `service` has newUser(). */
export async function makeGroup(service, state, count) {
  const apis = times(count, () => service.newUser());
  const body = JSON.stringify({ base_version: 0, base_state: {}, new_state: state });
  for (const api of apis) assert.equal((await api.send('POST', '/commit', body, MINIMAL)).status, 200);
  return { state, apis };
}

/** Checks that a reply has the whole state but for its first cookie's value, which it gives with the version. */
export function checkReply(state, { version, state: got }) {
  const byName = (cookies) => Object.fromEntries(cookies.map((cookie) => [cookie.name, cookie]));
  const [first, ...others] = state.cookies;
  const { value } = byName(got.cookies)[first.name];
  assert.deepEqual(byName(got.cookies), byName([{ ...first, value }, ...others]));
  assert.deepEqual(got.local_storage, state.local_storage);
  return { version, value };
}

/** The milliseconds of processor time that a process has had. */
export function cpuMs(pid) {
  return parseInt(readText(`/proc/${pid}/schedstat`), 10) / 1e6;
}

/** The processor time so far of each process, by id. */
function cpuByPid(pids) {
  const found = new Map();
  for (const pid of pids) {
    try {
      found.set(pid, cpuMs(pid));
    } catch {
      // PostgreSQL's processes come and go.
    }
  }
  return found;
}

/** Calls `action`, and gives {result, ms}. `ms` has the processor time of nginx, the workers and PostgreSQL. */
async function withCpuTime(stack, workerPids, action) {
  const read = () => [childrenOf(stack.pid('nginx')), workerPids, childrenOf(stack.pid('postgres'))].map(cpuByPid);
  const before = read();
  const result = await action();
  const spent = (after, tier) => [...after].reduce((sum, [pid, ms]) => sum + ms - (before[tier].get(pid) ?? 0), 0);
  return { result, ms: read().map(spent) };
}

/**
 * Runs one of LOADS as a group's users in turn, and gives {rate, cpuUs}: requests per second, and the processor time
 * of one in nginx, the workers and PostgreSQL. `options` go to runWrk().
 */
export async function runLoad(stack, workerPids, load, { state, apis }, options) {
  const callers = [];
  for (const api of apis) callers.push({ api, headers: await load.headers?.(api) });
  // wrk drops the first request that it builds, so the second user is the first to commit.
  const witness = apis[2 % apis.length];
  const before = checkReply(state, await witness.snapshot());
  const bodyBytes = load.returnsState ? JSON.stringify(state).length : 0;

  const { result, ms } = await withCpuTime(stack, workerPids, () =>
    runWrk({ callers, route: load.route, body: load.body?.(state), bodyBytes, ...options }),
  );

  if (load.body) {
    // This commit waits for any of the same user that wrk left in flight.
    const after = checkReply(state, await witness.commit({}));
    assert.ok(after.version - before.version >= Math.floor(result.replies / apis.length), 'commits were not stored');
    assert.notEqual(after.value, before.value, 'commits changed no cookie');
  }
  return { rate: result.replies / result.seconds, cpuUs: ms.map((spent) => (spent * 1000) / result.replies) };
}
