import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { scratchDir } from '../harness/files.js';
import { output, program } from '../harness/programs.js';

const SCRIPT = fileURLToPath(new URL('../../scripts/completion/cdp-agent', import.meta.url));
const PRESS_TAB = `. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
  _cdp_agent "$1" "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"; printf '%s\\n' "\${COMPREPLY[@]}"`;

describe('bash completion', () => {
  const cwd = scratchDir();
  fs.mkdirSync(path.join(cwd, 'a folder'));
  fs.writeFileSync(path.join(cwd, 'a file'), '');

  /** What is offered for the last of `words`. */
  async function offers(...words) {
    const lines = await output('bash', ['--norc', '-c', PRESS_TAB, SCRIPT, program('cdp-agent'), ...words], { cwd });
    return lines.split('\n').filter(Boolean).sort();
  }

  it('offers every command, and its options', async () => {
    const help = await output(program('cdp-agent'), ['--help']);
    const rows = /Commands:\n([^]*?)\n\n/.exec(help)[1].split('\n');
    const commands = rows.map((row) => row.trim().split(' ')[0]);

    assert.deepEqual(await offers(''), [...commands, '--help', '--version'].sort());
    for (const command of commands) assert.deepEqual(await offers(command, '--hel'), ['--help']);
    assert.deepEqual(await offers('status', ''), ['--dir', '--help', '--json', '--panel']);
    assert.deepEqual(await offers('dump', '--json', '--o'), ['--output']);
    assert.deepEqual(await offers('no-such-command', ''), []);
  });

  it("offers what an option's value or an argument can be", async () => {
    assert.deepEqual(await offers('dump', '--format', ''), ['authstate', 'cookies', 'netscape', 'playwright']);
    assert.deepEqual(await offers('dump', '--format', '=', 'p'), ['playwright']);
    assert.deepEqual(await offers('dump', '-o', 'a'), ['a file', 'a folder']);
    assert.deepEqual(await offers('import', '--dry-run', 'a'), ['a file', 'a folder']);
    assert.deepEqual(await offers('stage', '--dir', ''), ['a folder']);
    assert.deepEqual(await offers('stage', '--user', ''), []);
    assert.deepEqual(await offers('install', ''), ['claude', 'codex']);
    assert.deepEqual(await offers('install', 'codex', '--', '--works'), ['--workspace']);
    assert.ok((await offers('run', '--', 'bas')).includes('bash'));
  });
});
