// For `node --import`: when a test file ends, searches every stack that it made before their folders go.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { atExit } from '../../harness/cleanup.js';
import { scratchDir } from '../../harness/files.js';

const root = path.dirname(scratchDir());
const search = fileURLToPath(new URL('refuse-plaintext', import.meta.url));

atExit(() => {
  const stacks = ['-maxdepth', '4', '-type', 'd', '-exec', 'test', '-f', '{}/run/lock', ';'];
  if (spawnSync('find', [root, ...stacks, '-exec', search, '{}', '+'], { stdio: 'inherit' }).status !== 0) {
    process.exitCode = 1;
  }
});
