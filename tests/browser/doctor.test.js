import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { contentsOf } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { assertStatus } from '../harness/programs.js';
import { session } from '../harness/state.js';

describe('doctor', () => {
  const world = useTasks();

  /** Some check must fail, and those that do must mention `pattern`. */
  async function assertFinds(agent, pattern) {
    const { ok, checks } = JSON.parse(assertStatus(await agent.try('doctor', '--json'), 1).stdout);
    const failed = checks.filter((check) => !check.ok).map(({ name, detail }) => `${name}: ${detail}`);
    assert.equal(ok, false);
    assert.notDeepEqual(failed, []);
    for (const line of failed) assert.match(line, pattern);
  }

  it('passes a sound set-up, changes nothing, and shows no secret', async () => {
    const { api } = world;
    const { agent } = await world.begunTask(session('made-up-secret'));
    const before = [contentsOf(agent.dir), await api.snapshot()];

    const report = await agent.run('doctor');
    const { stdout } = assertStatus(await agent.try('doctor'), 0);

    assert.equal(report.ok, true);
    assert.notDeepEqual(report.checks, []);
    for (const { name, ok } of report.checks) assert.ok(ok && stdout.includes(name), name);
    for (const secret of [api.token, 'made-up-secret']) assert.ok(!(stdout + JSON.stringify(report)).includes(secret));
    assert.deepEqual([contentsOf(agent.dir), await api.snapshot()], before);
  });

  it('passes an executor that has a run token and a resident', async () => {
    const agent = (await world.newTask()).agent.withRunToken(await world.api.runToken());
    await agent.reside();

    assert.equal((await agent.run('doctor')).ok, true);
  });

  it('finds a wrong token', async () => {
    const { agent } = await world.begunTask();

    await assertFinds(agent.with({ env: { AUTHSTATE_TOKEN: 'made-up-'.repeat(5) } }), /token/i);
  });

  for (const [service, pattern] of [
    ['nginx', /service/],
    ['postgres', /database/],
  ]) {
    it(`finds that ${service} is away`, async () => {
      const { agent } = await world.begunTask();

      await world.stack.without(service, () => assertFinds(agent, pattern));
    });
  }

  it('finds that the browser is away', async () => {
    const agent = await world.newAgent();

    await assertFinds(agent, new RegExp(`${agent.browser.port}`));
  });

  it('finds a damaged work file', async () => {
    const { agent } = await world.begunTask();
    fs.writeFileSync(agent.path('working.json'), '{');

    await assertFinds(agent, /working\.json/);
  });
});
