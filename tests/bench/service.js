// Requests per second through nginx, the workers and PostgreSQL, as authstate-local sets them up.
import assert from 'node:assert/strict';
import { Stack } from '../harness/stack.js';
import { times } from '../harness/state.js';
import { Samples, inRounds, printTable, ratio } from './figures.js';
import { SIZES, stateOfSize } from './states.js';
import { CONNECTIONS, FRESH_VALUE, runWrk } from './wrk.js';

const FULL = { rounds: 5, seconds: 3, users: 64 };
const SHORT = { rounds: 1, seconds: 1, users: 16 };

function changeOneCookie(state) {
  const [first, ...others] = state.cookies;
  const changed = { ...state, cookies: [{ ...first, value: FRESH_VALUE }, ...others] };
  return JSON.stringify({ base_version: 1, base_state: state, new_state: changed });
}

// Reads come first: a commit that is in flight when wrk stops must land before the next ETags are taken.
const LOADS = [
  { name: 'Snapshot', route: '/snapshot', returnsState: true },
  { name: 'Snapshot, not modified', route: '/snapshot', status: 304, headers: ({ etag }) => ({ 'If-None-Match': etag }) },
  { name: 'Commit, whole states', route: '/commit', body: changeOneCookie, returnsState: true },
  {
    name: 'Commit, one cookie, minimal reply',
    route: '/commit',
    headers: () => ({ Prefer: 'return=minimal' }),
    body: (state) => changeOneCookie({ cookies: [state.cookies[0]] }),
  },
];

async function makeGroup(stack, name, userCount) {
  const state = stateOfSize(SIZES[name]);
  const apis = times(userCount, () => stack.newUser());
  for (const api of apis) await api.commit(state, {}, { Prefer: 'return=minimal' });
  return { name, state, apis };
}

/** Checks that each user still has the whole state, and gives {api, etag, version, value} for each. */
async function survey({ state, apis }) {
  const users = [];
  for (const api of apis) {
    const { headers, body } = await api.trySnapshot();
    assert.equal(body.state.cookies.length, state.cookies.length);
    assert.deepEqual(body.state.local_storage, state.local_storage);
    const { value } = body.state.cookies.find(({ name }) => name === state.cookies[0].name);
    users.push({ api, etag: headers.etag, version: body.version, value });
  }
  return users;
}

function assertCommitsLanded(before, after, count) {
  const versions = (users) => users.reduce((sum, { version }) => sum + version, 0);
  assert.ok(versions(after) - versions(before) >= count, 'commits were answered but not stored');
  assert.ok(after.some(({ value }, index) => value !== before[index].value), 'commits changed no cookie');
}

async function requestsPerSecond(load, group, seconds) {
  const users = await survey(group);
  const result = await runWrk({
    callers: users.map((user) => ({ api: user.api, headers: load.headers?.(user) })),
    route: load.route,
    body: load.body?.(group.state),
    status: load.status ?? 200,
    leastBytes: load.returnsState ? JSON.stringify(group.state).length : 0,
    seconds,
  });
  if (load.body) assertCommitsLanded(users, await survey(group), result.replies);
  return result.replies / result.seconds;
}

export async function measure({ short }) {
  const { rounds, seconds, users } = short ? SHORT : FULL;
  const sizes = Object.keys(SIZES);
  const stack = await Stack.start();
  const samples = new Samples();
  const groups = [];

  for (const size of sizes) groups.push(await makeGroup(stack, size, users));
  await inRounds('service', rounds, async () => {
    for (const load of LOADS) {
      for (const group of groups) samples.add(load.name, group.name, await requestsPerSecond(load, group, seconds));
    }
  });
  await stack.stop();

  printTable(`Requests per second: median (range) of ${rounds} × ${seconds} s, ${CONNECTIONS} connections, ${users} users`, [
    ['', ...sizes.map((size) => `${size}, ${SIZES[size].bytes / 1000} KB`), 'Cost at L ÷ at S'],
    ...LOADS.map(({ name }) => [
      name,
      ...sizes.map((size) => samples.describe(name, size)),
      ratio(samples.median(name, 'S'), samples.median(name, 'L')),
    ]),
  ]);
}
