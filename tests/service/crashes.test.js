import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useStack } from '../harness/fixtures.js';
import { killTree, reloadNginx } from './lib/servers.js';
import { ROUNDS, Traffic } from './lib/traffic.js';

describe('commits in flight', () => {
  const world = useStack();

  async function repeatUnderTraffic(t, fault) {
    const traffic = await Traffic.during([world.api, world.api, world.stack.newUser()], async (running) => {
      for (let round = 0; round < ROUNDS; round++) {
        await fault(world.stack);
        await running.flows();
      }
    });
    t.diagnostic(`${ROUNDS} rounds: ${traffic.summary}`);
    return traffic.failures.filter((status) => status !== 503);
  }

  it('are kept if acknowledged, and otherwise whole or absent, when the workers are killed', async (t) => {
    const killWorkers = (stack) => stack.workerPids().forEach((pid) => process.kill(pid, 'SIGKILL'));

    // nginx can only cut off a reply that it has begun to pass on.
    assert.deepEqual((await repeatUnderTraffic(t, killWorkers)).filter((status) => status !== 'ECONNRESET'), []);
  });

  it('are so when PostgreSQL is killed', async (t) => {
    const killPostgres = async (stack) => {
      await killTree(stack.pid('postgres'));
      await stack.up('postgres');
    };

    assert.deepEqual(await repeatUnderTraffic(t, killPostgres), []);
  });

  it('are so when nginx reloads', async (t) => {
    const failures = await repeatUnderTraffic(t, reloadNginx);

    // An old nginx worker closes a connection on which no request has begun.
    assert.deepEqual(failures.filter((status) => !/^(ECONNRESET|EPIPE)$/.test(status)), []);
  });
});
