// Times are the worker's own processor time, which other work on the machine does not stretch.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { MINIMAL, cpuMs } from '../bench/loads.js';
import { SIZES, stateOfSize } from '../bench/states.js';
import { assertProblem } from '../harness/api.js';
import { useStack } from '../harness/fixtures.js';
import { output, program, residentMiB } from '../harness/programs.js';
import { times } from '../harness/state.js';

const MIB = 1024 * 1024;
const CAP_BYTES = 192 * MIB;
const skip = fs.readFileSync(program('authstated')).includes('__asan_init') && 'sanitizers change time and memory';

/** Runs `action` against a new worker, and gives its result with what it cost. */
async function measure(stack, action, capBytes = 'unlimited') {
  await stack.without('authstated', () => {});
  const [pid] = stack.workerPids();
  await output('prlimit', [`--pid=${pid}`, `--as=${capBytes}`]);
  const before = { cpuMs: cpuMs(pid), wallMs: Date.now(), mib: residentMiB(pid) };
  const result = await action();
  const mib = residentMiB(pid, 'VmHWM') - before.mib;
  const cost = { ms: cpuMs(pid) - before.cpuMs, mib };
  const text = `${Math.round(cost.ms)} ms (${Date.now() - before.wallMs} in all), ${mib.toFixed(1)} MiB`;
  return { result, ...cost, text };
}

const list = (count, make) => times(count, (index) => make(index.toString(36))).join();
const keys = (count) => `{${list(count, (id) => `"${id}":"v"`)}}`;
const storage = (origins) => `{"local_storage":{${origins}}}`;
const oneHost = (count) => storage(`"https://a.test":${keys(count)}`);
const origins = (count, origin, items) => storage(times(count, (index) => `"${origin(index)}":${items}`).join());
const body = (state, base = '{}') => `{"base_version":0,"base_state":${base},"new_state":${state}}`;

const TOO_MUCH = [
  ['4.3 million keys of one host', 413, 'host_too_large', () => body(oneHost(4_300_000))],
  ['the same behind a base as large', 413, 'host_too_large', () => body(oneHost(2_500_000), oneHost(2_500_000))],
  ['keys on many ports', 413, 'host_too_large', () => body(origins(3000, (n) => `http://a.test:${n}`, keys(1200)))],
  ['keys of many hosts', 413, 'profile_too_large', () => body(origins(3000, (n) => `http://h${n}.test`, keys(1200)))],
  ['a million hosts', 413, 'profile_too_large', () => body(origins(1e6, (n) => `http://h${n}.test`, keys(1)))],
  [
    'a million cookies',
    413,
    'host_too_large',
    () => body(`{"cookies":[${list(1e6, (id) => `{"name":"${id}","value":"","domain":"a.test"}`)}]}`),
  ],
  ['deep nesting after many keys', 400, 'too_deep', () => body('['.repeat(MIB), oneHost(2_000_000))],
  ['a body over the limit', 413, 'request_too_large', () => body('{}').padEnd(64 * MIB + 1)],
];

describe('a worker with 192 MiB of address space', { skip }, () => {
  const world = useStack({ env: { AUTHSTATE_WORKERS: '1' } });

  for (const [what, status, code, make] of TOO_MUCH) {
    it(`refuses ${what} within a second`, async (t) => {
      const { stack, api } = world;
      const text = make();

      const { result, ms, text: cost } = await measure(stack, () => api.send('POST', '/commit', text), CAP_BYTES);

      t.diagnostic(cost);
      assertProblem(result, status, code);
      assert.ok(ms < 1000, cost);
      assert.equal((await api.snapshot()).version, 0);
    });
  }
});

const otherKeys = (count) => `{${list(count, (id) => `"_${id}":"v"`)}}`;
const moreOfHost = (count) => storage(`"https://a.test":${otherKeys(count)}`);
const manyHosts = (name) => origins(1000, (n) => `http://${name}${n}.test`, keys(1200));
const tombstones = (count) =>
  `"observed_scopes":{"local_storage_origins":["https://a.test"]},` +
  `"tombstones":{"local_storage":[${list(count, (id) => `{"origin":"https://a.test","key":"${id}"}`)}]}`;
const withMembers = (state, members) => `${state.slice(0, -1)},${members}}`;
const longValue = (key) => storage(`"https://a.test":{"${key}":"${'x'.repeat(9 * MIB)}"}`);

// What is stored, and then a commit that would fit an empty profile.
const TOO_MUCH_TOGETHER = [
  ['1.2 million keys on top of as many', 'host_too_large', () => [oneHost(1_200_000), body(moreOfHost(1_200_000))]],
  ['the same over a thousand hosts', 'profile_too_large', () => [manyHosts('a'), body(manyHosts('b'))]],
  [
    'the same behind a base of 3 million keys',
    'host_too_large',
    () => [oneHost(1_200_000), body(moreOfHost(1_200_000), oneHost(3_000_000))],
  ],
  [
    'the same with too few keys deleted',
    'profile_too_large',
    () => [oneHost(1_200_000), body(withMembers(moreOfHost(1_200_000), tombstones(300_000)), oneHost(300_000))],
  ],
  ['a long value beside another', 'host_too_large', () => [longValue('a'), body(longValue('b'))]],
];

// The same, and the number of keys that it leaves.
const FITTING = [
  ['a base of 4.3 million keys', 1, () => ['{}', body(moreOfHost(1), oneHost(4_300_000))]],
  [
    'new values for 1.2 million keys',
    1_200_000,
    () => [oneHost(1_200_000), body(oneHost(1_200_000).replaceAll('"v"', '"w"'))],
  ],
  [
    '900,000 keys that fit only because as many are deleted',
    1_200_000,
    () => [oneHost(1_200_000), body(withMembers(moreOfHost(900_000), tombstones(900_000)), oneHost(900_000))],
  ],
];

describe('a worker with 384 MiB of address space', { skip }, () => {
  const world = useStack({ env: { AUTHSTATE_WORKERS: '1' } });

  async function commitOnTop(t, [stored, text]) {
    const { stack, api } = world;
    assert.equal((await api.send('POST', '/commit', body(stored), MINIMAL)).status, 200);
    const cost = await measure(stack, () => api.send('POST', '/commit', text, MINIMAL), 2 * CAP_BYTES);
    t.diagnostic(cost.text);
    return cost.result;
  }

  for (const [what, code, make] of TOO_MUCH_TOGETHER) {
    it(`refuses ${what}`, async (t) => {
      assertProblem(await commitOnTop(t, make()), 413, code);
      assert.equal((await world.api.send('GET', '/profiles')).body.profiles[0].version, 1);
    });
  }

  for (const [what, count, make] of FITTING) {
    it(`takes ${what}`, async (t) => {
      const { status, body: reply } = await commitOnTop(t, make());

      assert.deepEqual([status, reply.version, reply.skipped], [200, 2, undefined]);
      assert.equal(Object.keys((await world.api.storage())['https://a.test']).length, count);
    });
  }
});

describe('with the limits changed', { skip }, () => {
  const world = useStack({ env: { AUTHSTATE_WORKERS: '1', AUTHSTATE_MAX_PROFILE_BYTES: String(256 * MIB) } });

  it('ten times the entries cost about ten times the time and memory', async (t) => {
    const costs = [];
    for (const factor of [1, 10]) {
      const api = world.stack.newUser();
      const state = stateOfSize(Object.fromEntries(Object.entries(SIZES.L).map(([name, n]) => [name, n * factor])));
      const cost = await measure(world.stack, async () => {
        await api.commit(state);
        await api.commit(state, { base_version: 1, base_state: state });
        assert.equal((await api.snapshot()).state.cookies.length, state.cookies.length);
      });
      t.diagnostic(`${factor} × L: ${cost.text}`);
      costs.push(cost);
    }

    // Work that grew with the square would cost a hundred times as much.
    assert.ok(costs[1].ms < 25 * costs[0].ms && costs[1].mib < 15 * costs[0].mib);
  });

  it('a large host that is over a lowered limit can be sent back whole, and can shrink but not grow', async () => {
    const { stack, api } = world;
    const state = (mib) => ({ local_storage: { 'https://a.test': { k: 'x'.repeat(mib * MIB) } } });
    await api.commit(state(6));
    await stack.without('authstated', () => (stack.env.AUTHSTATE_MAX_HOST_BYTES = String(MIB)));

    await api.commit(state(6), { base_state: state(6) });
    assertProblem(await api.tryCommit(state(7), { base_state: state(6) }), 413, 'host_too_large');
    assert.equal((await api.commit(state(5), { base_state: state(6) })).version, 3);
  });
});
