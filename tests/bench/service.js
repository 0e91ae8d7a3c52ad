// Requests per second through nginx, the workers and PostgreSQL, as authstate-local sets them up, beside the baseline.
import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';
import { residentMiB } from '../harness/programs.js';
import { Stack } from '../harness/stack.js';
import { cookie } from '../harness/state.js';
import { baselineVersions, startBaseline } from './baseline.js';
import { Samples, inRounds, printTable, ratio, whole } from './figures.js';
import { addGoal } from './goals.js';
import { LOADS, changeOneCookie, checkReply, makeGroup, runLoad } from './loads.js';
import { SIZES, stateOfSize } from './states.js';
import { CONNECTIONS } from './wrk.js';

// The baseline commits L so slowly that a shorter run would lose a real share of its work to being cut off.
const FULL = { rounds: 5, seconds: { S: 1, M: 1, L: 3 }, users: 64 };
const SHORT = { rounds: 1, seconds: { S: 1, M: 1, L: 1 }, users: 16 };

const OURS = 'authstate';
const BASELINE = 'baseline';
const GOALS = { snapshot: { S: 2.5, M: 2, L: 2 }, whole: { S: 2.5, M: 4, L: 5 }, oneCookie: { S: 2.5, M: 8, L: 50 } };
const COMPARED = Object.keys(GOALS);
const TIERS = ['nginx', 'workers', 'PostgreSQL'];
const sizes = Object.keys(SIZES);

// A worker gives memory back once it has had no request for a second.
const IDLE_MS = 2500;

/** That a service merges, and does not just store what it is sent. */
async function checkMerge(api) {
  const state = (values) => ({
    cookies: Object.entries(values).map(([name, value]) => cookie(name, value)),
    local_storage: { 'https://a.test': values },
  });
  const base = state({ theirs: '1', mine: '1', gone: '1', rotated: '1' });
  const deleted = ['gone', 'rotated'];
  await api.commit(base);
  await api.commit(state({ theirs: '2', rotated: '2' }), { base_version: 1, base_state: base });
  await api.commit(
    {
      ...state({ theirs: '1', mine: '2' }),
      observed_scopes: { cookie_domains: ['a.test'], local_storage_origins: ['https://a.test'] },
      tombstones: {
        cookies: deleted.map((name) => ({ name, domain: 'a.test' })),
        local_storage: deleted.map((key) => ({ key, origin: 'https://a.test' })),
      },
    },
    { base_version: 1, base_state: base },
  );
  const merged = { theirs: '2', mine: '2', rotated: '2' };
  assert.deepEqual([await api.cookies(), await api.storage()], [merged, { 'https://a.test': merged }]);
}

async function measureRates(stack, { rounds, seconds, users }) {
  const baseline = await startBaseline(stack);
  const services = { [OURS]: { pids: () => stack.workerPids(), newUser: () => stack.newUser() }, [BASELINE]: baseline };
  const samples = new Samples();
  const groups = {};

  for (const service of Object.values(services)) await checkMerge(service.newUser());
  for (const size of sizes) {
    const state = stateOfSize(SIZES[size]);
    for (const name of [OURS, BASELINE]) groups[name + size] = await makeGroup(services[name], state, users);
  }
  await stack.sql('VACUUM ANALYZE; CHECKPOINT');

  await inRounds('service', rounds, async (round) => {
    const both = round % 2 ? [BASELINE, OURS] : [OURS, BASELINE];
    for (const [kind, load] of Object.entries(LOADS)) {
      for (const size of sizes) {
        const compared = COMPARED.includes(kind);
        for (const name of compared ? both : [OURS]) {
          const options = { seconds: compared ? seconds[size] : seconds.S };
          const { rate, cpuUs } = await runLoad(stack, services[name].pids(), load, groups[name + size], options);
          samples.add([kind, size], name, rate);
          TIERS.forEach((tier, index) => samples.add([kind, size, tier], name, cpuUs[index]));
        }
      }
    }
  });
  await baseline.stop();
  return samples;
}

function printRates(samples, { rounds, users }) {
  const head = sizes.map((size) => `${size}, ${whole(SIZES[size].bytes / 1000)} KB`);
  const rate = (kind, size, name) => samples.median([kind, size], name);
  const beside = (kind, size) => {
    const [ours, theirs] = [OURS, BASELINE].map((name) => rate(kind, size, name));
    return `${whole(ours)} / ${whole(theirs)}, ${ratio(ours, theirs)}`;
  };
  const cpu = (kind, size, name) => TIERS.map((tier) => whole(samples.median([kind, size, tier], name))).join(' + ');
  const forBoth = (describe) =>
    COMPARED.flatMap((kind) =>
      [OURS, BASELINE].map((name) => [`${LOADS[kind].title}: ${name}`, ...sizes.map((size) => describe(kind, size, name))]),
    );

  for (const kind of COMPARED) {
    for (const size of sizes) {
      const lead = rate(kind, size, OURS) / rate(kind, size, BASELINE);
      addGoal(`Service: ${LOADS[kind].title.toLowerCase()}, ${size}`, lead, GOALS[kind][size]);
    }
  }
  printTable(`Requests per second, ${OURS} / ${BASELINE}: median of ${rounds}, ${CONNECTIONS} connections, ${users} users`, [
    ['Requests per second', ...head],
    ...COMPARED.map((kind) => [LOADS[kind].title, ...sizes.map((size) => beside(kind, size))]),
    [LOADS.notModified.title, ...sizes.map((size) => whole(rate('notModified', size, OURS)))],
  ]);
  printTable('What should not grow with the state', [
    ['', 'Cost at L ÷ at S'],
    ...['oneCookie', 'notModified'].map((kind) => [LOADS[kind].title, ratio(rate(kind, 'S', OURS), rate(kind, 'L', OURS))]),
  ]);
  printTable('The range of the rounds', [['', ...head], ...forBoth((kind, size, name) => samples.describe([kind, size], name))]);
  printTable(`Microseconds of processor time for a request: ${TIERS.join(' + ')}`, [['', ...head], ...forBoth(cpu)]);
}

/** A new worker's memory around one commit of whole states. */
async function memoryRow(stack, title, size) {
  const state = stateOfSize(size);
  const { apis: [api] } = await makeGroup(stack, state, 1);
  const body = changeOneCookie(state);
  await stack.without('authstated', () => (stack.env.AUTHSTATE_WORKERS = '1'));
  const [pid] = stack.workerPids();
  const before = residentMiB(pid);

  checkReply(state, (await api.send('POST', '/commit', body)).body);
  const peak = residentMiB(pid, 'VmHWM');
  await pause(IDLE_MS);

  const bodyMiB = body.length / 2 ** 20;
  return [title, ...[bodyMiB, before, peak, residentMiB(pid)].map((mib) => mib.toFixed(1)), ratio(peak, bodyMiB)];
}

export async function measure({ short }) {
  const plan = short ? SHORT : FULL;
  const stack = await Stack.start();
  const samples = await measureRates(stack, plan);
  const tenfold = Object.fromEntries(Object.entries(SIZES.L).map(([name, count]) => [name, 10 * count]));
  const memory = [await memoryRow(stack, 'L', SIZES.L), await memoryRow(stack, '10 × L', tenfold)];
  await stack.stop();

  console.log(`\nThe baseline: ${await baselineVersions()}`);
  printRates(samples, plan);
  printTable("A worker's resident memory around a commit of whole states", [
    ['MiB', 'Request', 'Before', 'Peak', 'Idle again', 'Peak ÷ request'],
    ...memory,
  ]);
}
