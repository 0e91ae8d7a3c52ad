// The service's other work, each at two sizes, to show what grows with them and what does not.
import assert from 'node:assert/strict';
import { assertStatus } from '../harness/programs.js';
import { Stack } from '../harness/stack.js';
import { times } from '../harness/state.js';
import { authstated } from '../service/lib/servers.js';
import { Samples, printTable, ratio, timed, whole } from './figures.js';
import { LOADS, MINIMAL, changeOneCookie, makeGroup, runLoad } from './loads.js';
import { SIZES, randomText, stateOfSize } from './states.js';
import { runWrk } from './wrk.js';

const FULL = { repeats: 15, seconds: 3, crowds: [10_000, 100_000] };
const SHORT = { repeats: 1, seconds: 1, crowds: [100, 1000] };
const SITE = 'site0.test';

/** S, but with one value of so many KB at its first site. */
function stateWithValue(kb) {
  const state = stateOfSize(SIZES.S);
  state.local_storage[`https://www.${SITE}`].large = randomText(kb * 1000);
  return state;
}

// Each gets a user ready, and gives the request that is timed.
const REQUESTS = {
  async 'Snapshot limited to one site'(api) {
    const headers = { Authorization: `Bearer ${await api.runToken({ sites: [SITE] })}` };
    return () => api.with({ token: null }).send('GET', '/snapshot', undefined, headers);
  },
  'Commit of one cookie': (api, { cookies }) => () =>
    api.tryCommit({ cookies: [{ ...cookies[0], value: randomText(32) }] }, { base_version: 1 }, MINIMAL),
  'Clear of one site': (api) => () => api.send('DELETE', `?site=${SITE}`),
  'Clear of everything': (api) => () => api.send('DELETE', ''),
};

async function requestRows(stack, { repeats }) {
  const states = [stateOfSize(SIZES.M), stateOfSize(SIZES.L), stateWithValue(500), stateWithValue(5000)];
  const samples = new Samples();

  for (const [title, prepare] of Object.entries(REQUESTS)) {
    for (const [column, state] of states.entries()) {
      for (const api of (await makeGroup(stack, state, repeats)).apis) {
        const send = await prepare(api, state);
        samples.add(title, column, await timed(async () => assert.equal((await send()).status, 200)));
      }
    }
  }
  return Object.keys(REQUESTS).map((title) => [title, ...states.map((_, column) => samples.median(title, column).toFixed(1))]);
}

async function oneUserRate(stack, connections, { seconds }) {
  const group = await makeGroup(stack, stateOfSize(SIZES.M), 1);
  return (await runLoad(stack, [], LOADS.oneCookie, group, { seconds, connections })).rate;
}

/** Gives each of `apis` the state, with as few runs of wrk as that takes. */
async function store(stack, apis, state) {
  const body = JSON.stringify({ ...JSON.parse(changeOneCookie(state)), base_version: 0, base_state: {} });
  for (let left = apis; left.length; ) {
    await runWrk({ callers: left.map((api) => ({ api, headers: MINIMAL })), route: '/commit', body, seconds: 2 });
    const stored = new Set((await stack.sql('SELECT user_id FROM user_auth_states')).split('\n'));
    left = left.filter(({ user }) => !stored.has(user));
  }
}

/** Requests per second as each of a growing crowd of users in turn, and the milliseconds of the operator's commands. */
async function crowdRows({ crowds, seconds }) {
  const stack = await Stack.start();
  const [state, first] = [stateOfSize(SIZES.S), stack.newUser()];
  const operate = async (...args) => assertStatus(await authstated(stack, args, {}, { timeoutMs: 0 }), 0);
  const samples = new Samples();
  const apis = [];

  for (const count of crowds) {
    const added = times(count - apis.length, () => first.with({ user: randomText(16).replace(/\W/g, '-') }));
    await store(stack, added, state);
    for (const api of added) apis.push(api);
    await stack.sql('VACUUM ANALYZE; CHECKPOINT');
    for (const load of [LOADS.snapshot, LOADS.oneCookie]) {
      samples.add(`${load.title}, per second`, count, (await runLoad(stack, [], load, { state, apis }, { seconds })).rate);
    }
    await operate('keygen', '--add');
    for (const command of ['rotate-key', 'check', 'prune']) {
      samples.add(`authstated ${command}, ms`, count, await timed(() => operate(command)));
    }
  }
  await stack.stop();
  return samples.rows.map((row) => {
    const [few, many] = crowds.map((count) => samples.median(row, count));
    return [row, whole(few), whole(many), ratio(many, few)];
  });
}

export async function measure({ short }) {
  const plan = short ? SHORT : FULL;
  const stack = await Stack.start();
  const requests = await requestRows(stack, plan);
  const writers = [];
  for (const count of [1, 16]) writers.push([`${count}`, whole(await oneUserRate(stack, count, plan))]);
  await stack.stop();

  printTable(`Milliseconds for one request from Node, reading its reply included: median of ${plan.repeats}`, [
    ['Milliseconds', 'M', 'L', 'The site has 500 KB', 'The site has 5 MB'],
    ...requests,
  ]);
  printTable('One-cookie commits to one user with M', [['Writers', 'Commits per second'], ...writers]);
  printTable('Users with S', [['', ...plan.crowds.map((count) => `${whole(count)} users`), 'Ratio'], ...(await crowdRows(plan))]);
}
