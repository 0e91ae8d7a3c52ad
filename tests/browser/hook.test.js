import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { contentsOf } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { assertStatus } from '../harness/programs.js';
import { cookie, session, valuesOf } from '../harness/state.js';

const tool = (name, input = {}) => ({ tool_name: name, tool_input: input });
const bash = (command) => tool('Bash', { command });
const event = (name, call) => ({ hook_event_name: name, ...call });

const NAVIGATE = tool('mcp__playwright__browser_navigate');
const CLIENTS = {
  'Playwright MCP': { step: NAVIGATE, close: tool('mcp__playwright__browser_close') },
  'chrome-devtools-mcp': {
    step: tool('mcp__chrome-devtools__navigate_page'),
    close: tool('mcp__chrome-devtools__close_page'),
  },
  'agent-browser': { step: bash('cd app && agent-browser open a.test'), close: bash('agent-browser close') },
};

describe('hook', () => {
  const world = useTasks();
  const exported = (agent, name = 'working.json') => valuesOf(agent.read(name).state.cookies);

  async function stagedTask() {
    await world.api.commit(session('1'));
    const task = await world.newTask();
    await task.agent.run('stage');
    return task;
  }

  it('injects on SessionStart, and writes final.json on Stop', async () => {
    const { agent, browser } = await stagedTask();

    assert.equal(await agent.hook(event('SessionStart', { source: 'startup' })), '');
    assert.deepEqual(await browser.cookies(), { sid: '1' });

    await browser.setCookies(cookie('sid', '2'));
    assert.equal(await agent.hook(event('Stop')), '');
    assert.deepEqual(exported(agent, 'final.json'), { sid: '2' });
  });

  for (const [client, { step, close }] of Object.entries(CLIENTS)) {
    it(`heals before a call of ${client}, and exports after one and before a close`, async () => {
      const { agent, browser } = await stagedTask();

      assert.equal(await agent.hook(event('PreToolUse', step)), '');
      assert.deepEqual(await browser.cookies(), { sid: '1' });

      for (const [name, call] of [
        ['PostToolUse', step],
        ['PostToolUseFailure', step],
        ['PreToolUse', close],
      ]) {
        await browser.setCookies(cookie('sid', name));
        assert.equal(await agent.hook(event(name, call)), '');
        assert.deepEqual(exported(agent), { sid: name });
      }
    });
  }

  it('does nothing for other tools and events', async () => {
    const { agent, browser } = await stagedTask();
    const before = contentsOf(agent.dir);

    for (const call of [tool('Read'), bash('ls -l'), tool('mcp__github__create_issue')]) {
      for (const name of ['PreToolUse', 'PostToolUse']) assert.equal(await agent.hook(event(name, call)), '');
    }
    assert.equal(await agent.hook(event('UserPromptSubmit', { prompt: 'agent-browser open a.test' })), '');

    assert.deepEqual([await browser.cookies(), contentsOf(agent.dir)], [{}, before]);
  });

  it('warns when agent-browser picks its own profile, session or state file', async () => {
    const { agent } = await stagedTask();

    for (const flag of ['--profile', '--session', '--state']) {
      assert.match(
        await agent.hook(event('PreToolUse', bash(`agent-browser ${flag} own open a.test`))),
        /agent-browser/,
      );
    }
  });

  it('exports after a call whose reply is large and holds any text', async () => {
    const { agent, browser } = await world.begunTask();
    await browser.setCookies(cookie('sid', '1'));

    await agent.hook({ ...event('PostToolUse', NAVIGATE), tool_response: `\0 \ud800 ${'x'.repeat(5_000_000)}` });

    assert.deepEqual(exported(agent), { sid: '1' });
  });

  it("through a resident, has others' changes in before a call and its own stored after it", async () => {
    const { api } = world;
    const { agent, browser } = await world.liveTask();
    await api.commit(session('1'));

    await agent.hook(event('PreToolUse', NAVIGATE));
    assert.deepEqual(await browser.cookies(), { sid: '1' });

    await browser.setCookies(cookie('sid', '2'));
    await agent.hook(event('PostToolUse', NAVIGATE));
    assert.deepEqual(await api.cookies(), { sid: '2' });
  });

  it('only warns about input that is no event, a wrong call, an absent browser or a damaged file', async () => {
    const agent = await world.newAgent();
    const after = event('PostToolUse', NAVIGATE);
    await agent.run('stage');

    for (const input of ['', '{"hook_event_name":', '[]']) assert.match(await agent.hook(input), /^cdp-agent: /);
    assert.match(assertStatus(await agent.try('hook', '--colour'), 0).stderr, /--colour/);
    assert.match(await agent.hook(after), new RegExp(`${agent.browser.port}`));
    fs.writeFileSync(agent.path('base.json'), '{');
    assert.match(await agent.with({ browser: (await world.newTask()).browser }).hook(after), /base\.json/);
  });
});
