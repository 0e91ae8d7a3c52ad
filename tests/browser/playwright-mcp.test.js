import assert from 'node:assert/strict';
import path from 'node:path';
import { describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { scratchDir } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { cleanEnv, needsNode20 } from '../harness/programs.js';

const SERVER = fileURLToPath(new URL('../../node_modules/@playwright/mcp/cli.js', import.meta.url));

/** Runs `action` as one session of an agent that has Playwright MCP and our hooks. It gets a function that calls a tool. */
async function inSession({ agent, browser }, action) {
  const client = new Client({ name: 'authstate-tests', version: '1' });
  const cwd = scratchDir();
  const args = [
    SERVER,
    '--cdp-endpoint',
    browser.url,
    '--output-dir',
    path.join(cwd, 'output'),
    '--snapshot-mode',
    'none',
  ];
  const hook = async (name, members) => assert.equal(await agent.hook({ hook_event_name: name, ...members }), '');

  async function call(name, input) {
    const tool = { tool_name: `mcp__playwright__${name}`, tool_input: input };
    await hook('PreToolUse', tool);
    const { content, isError } = await client.callTool({ name, arguments: input });
    await hook(isError ? 'PostToolUseFailure' : 'PostToolUse', { ...tool, tool_response: content });
    assert.ok(!isError, content[0].text);
    return content[0].text;
  }

  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd, env: cleanEnv({ TMPDIR: cwd }) }),
  );
  try {
    await hook('SessionStart', { source: 'startup' });
    await action(call);
    await hook('Stop');
  } finally {
    await client.close();
  }
}

describe('Playwright MCP with the hooks around each call', { skip: needsNode20('Playwright MCP') }, () => {
  const world = useTasks();

  // Each begins a task, and gives it with the function that ends it.
  const FLOWS = {
    'files that a manager stages and commits': async () => {
      const task = await world.newTask();
      await task.agent.run('stage');
      return [task, () => task.agent.run('commit')];
    },
    'a resident': async () => {
      const task = await world.liveTask();
      return [task, () => task.resident.stop()];
    },
  };

  async function assertSignedIn(call) {
    assert.match(await call('browser_navigate', { url: world.bank.accountUrl }), /Page Title: signed in/);
  }

  for (const [flow, begin] of Object.entries(FLOWS)) {
    it(`stays signed in after its browser is killed, and in a later task, with ${flow}`, async () => {
      const { bank, sites } = world;
      const form = sites.serve(bank.origin, {
        html: `<form action="${bank.signInUrl}"><button>Sign in</button></form>`,
      });
      const [first, end] = await begin();

      await inSession(first, async (call) => {
        await call('browser_navigate', { url: form });
        await call('browser_click', { element: 'Sign in', target: 'button' });
        await assertSignedIn(call);
        await first.browser.restart();
        await assertSignedIn(call);
      });
      await end();

      const [later] = await begin();
      await inSession(later, assertSignedIn);
    });
  }
});
