import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { visiting } from '../harness/agent.js';
import { FLAGS } from '../harness/chromium.js';
import { readText, scratchDir } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { output, program } from '../harness/programs.js';

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

function blocksOf(page, language) {
  const text = readText(fileURLToPath(new URL(`../../docs/${page}`, import.meta.url)));
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\`$`, 'gm'))].map(([, block]) => block);
}

describe("the manual's commands", () => {
  const world = useTasks();

  /** Runs a page's commands in order, with an agent that uses the bank, and gives what the bank said to it. */
  async function follow(page, env = {}) {
    const { api, bank } = world;
    const bin = scratchDir();
    const install = (name, words) =>
      fs.writeFileSync(path.join(bin, name), `#!/bin/sh\nexec ${words.map(quote).join(' ')} "$@"\n`, { mode: 0o755 });

    install('your-agent', visiting(bank.accountUrl).slice(1));
    install('test-chromium', [process.env.CHROMIUM || 'chromium', ...FLAGS]);
    await api.commit(bank.newLogin());
    const printed = await output('bash', ['--norc', '-euc', blocksOf(page, 'sh').join('')], {
      cwd: scratchDir(),
      env: {
        PATH: [bin, path.dirname(program('cdp-agent')), process.env.PATH].join(':'),
        AUTHSTATE_URL: api.url,
        AUTHSTATE_TOKEN: api.token,
        AUTHSTATE_USER: api.user,
        AUTHSTATE_CHROMIUM: 'test-chromium',
        ...env,
      },
    });
    return printed.split('\n').filter((line) => /^(signed|revoked)/.test(line));
  }

  it('carry a login through a task with a run token', async () => {
    assert.deepEqual(await follow('flow-run-token.md'), ['signed in']);
    assert.ok(await world.bank.isStoredIn(world.api));
  });

  it('carry a login through a task with no token, both ways', async () => {
    const { browser } = await world.newTask();

    assert.deepEqual(await follow('flow-files.md', { AUTHSTATE_CDP: browser.url }), ['signed in', 'signed in']);
    assert.ok(await world.bank.isStoredIn(world.api));
  });

  it('carry a login from a remote browser to a task, and delete it', async () => {
    const { browser } = await world.newTask();

    assert.deepEqual(await follow('flow-remote-browser.md', { AUTHSTATE_CDP: browser.url }), ['signed in']);
    assert.deepEqual(await world.api.cookies(), {});
  });

  it('call the hook for each event that it acts on', () => {
    const [, { hooks }] = blocksOf('claude-code.md', 'json').map((block) => JSON.parse(block));

    assert.deepEqual(Object.keys(hooks), ['SessionStart', 'PreToolUse', 'PostToolUse', 'PostToolUseFailure', 'Stop']);
    for (const [{ hooks: calls }] of Object.values(hooks)) {
      assert.deepEqual(calls, [{ type: 'command', command: 'cdp-agent hook' }]);
    }
  });
});
