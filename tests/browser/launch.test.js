import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { visiting } from '../harness/agent.js';
import { LAUNCHING } from '../harness/chromium.js';
import { readText, scratchDir } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { assertStatus, isAlive } from '../harness/programs.js';
import { waitFor } from '../harness/wait.js';

const LAUNCH = ['--launch', ...LAUNCHING];

describe('run --launch', () => {
  const world = useTasks();

  async function signedInAgent() {
    await world.api.commit(world.bank.newLogin());
    return (await world.newAgent()).with({ env: { TMPDIR: scratchDir() } });
  }

  async function launchedBy(agent) {
    const { browser_pid: pid } = await agent.run('status');
    return { pid, profile: /--user-data-dir=([^\0 ]+)/.exec(readText(`/proc/${pid}/cmdline`))[1] };
  }

  async function useBank({ browser }) {
    await browser.attach();
    return world.bank.use(browser).finally(() => browser.detach());
  }

  it('gives its command a signed-in browser, and exports before stopping that', async () => {
    const { api, bank } = world;
    const agent = await signedInAgent();

    const { stdout } = assertStatus(await agent.try('run', ...LAUNCH, ...visiting(bank.accountUrl)), 0);

    assert.equal(stdout, 'signed in\n');
    assert.ok(await bank.isStoredIn(api));
  });

  it('replaces a killed browser on the same port, still signed in, and leaves neither behind', async () => {
    const agent = await signedInAgent();
    const resident = await agent.reside(...LAUNCH);
    const first = await launchedBy(agent);
    assert.equal(await agent.toolCall(() => useBank(agent)), 'signed in');

    process.kill(first.pid, 'SIGKILL');
    await waitFor('the browser to die', () => !isAlive(first.pid));

    assert.equal(await agent.toolCall(() => useBank(agent)), 'signed in');
    const second = await launchedBy(agent);
    await resident.stop();
    assert.ok(await world.bank.isStoredIn(world.api));
    assert.ok(!isAlive(second.pid));
    assert.deepEqual([first.profile, second.profile].filter(fs.existsSync), []);
  });

  it('takes its browser along when it is killed', async () => {
    const agent = await signedInAgent();
    const resident = await agent.reside(...LAUNCH);
    const { pid } = await launchedBy(agent);
    assert.ok(isAlive(pid));

    await resident.end('SIGKILL');

    await waitFor('the browser to end', () => !isAlive(pid));
  });

  it('does not put logins into another browser that has the port', async () => {
    const { browser } = await world.newTask();
    const agent = (await signedInAgent()).with({ browser });

    await agent.refuse(new RegExp(`${browser.port}`), 'run', ...LAUNCH, '--', 'true');

    assert.deepEqual(await browser.cookies(), {});
  });

  it('names a program that is missing or that exits at once', async () => {
    const agent = await signedInAgent();

    await agent.refuse(/missing-browser/, 'run', '--launch', '--chromium', path.join(scratchDir(), 'missing-browser'));
    await agent.refuse(/false|Chromium/, 'run', '--launch', '--chromium', 'false');
  });
});
