// Times are the worker's own processor time, which other work on the machine does not stretch.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { SIZES, stateOfSize } from '../bench/states.js';
import { assertProblem } from '../harness/api.js';
import { readText } from '../harness/files.js';
import { useStack } from '../harness/fixtures.js';
import { output, program } from '../harness/programs.js';
import { times } from '../harness/state.js';

const MIB = 1024 * 1024;
const CAP_BYTES = 192 * MIB;
const skip = fs.readFileSync(program('authstated')).includes('__asan_init') && 'sanitizers change time and memory';

const statusBytes = (pid, name) => readText(`/proc/${pid}/status`).match(`${name}:\\s+(\\d+)`)[1] * 1024;

/** Runs `action` against a new worker, and gives its result with what it cost. */
async function measure(stack, action, capBytes = 'unlimited') {
  await stack.without('authstated', () => {});
  const [pid] = stack.workerPids();
  const cpuMs = () => parseInt(readText(`/proc/${pid}/schedstat`), 10) / 1e6;
  await output('prlimit', [`--pid=${pid}`, `--as=${capBytes}`]);
  const before = { cpuMs: cpuMs(), wallMs: Date.now(), bytes: statusBytes(pid, 'VmRSS') };
  const result = await action();
  const mib = (statusBytes(pid, 'VmHWM') - before.bytes) / MIB;
  const cost = { ms: cpuMs() - before.cpuMs, mib };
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
