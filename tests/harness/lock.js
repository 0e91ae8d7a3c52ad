import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cleanEnv } from './programs.js';
import { waitFor } from './wait.js';

/**
 * Starts a commit for a user who has a row, and keeps it waiting inside its worker while `action` runs.
 * Returns the commit's reply.
 */
export async function duringCommit(stack, api, state, action) {
  const psql = spawn('psql', ['-XAtq', `--set=user=${api.user}`, stack.databaseUrl], { env: cleanEnv() });
  const ended = once(psql, 'close');
  let reply;
  try {
    psql.stdin.write("BEGIN; SELECT 1 FROM user_auth_states WHERE user_id = :'user' FOR UPDATE;\n");
    await once(psql.stdout, 'readable');
    psql.stdout.resume();
    reply = api.tryCommit(state);
    await waitFor('the commit to reach its lock', () => stack.sql('SELECT 1 FROM pg_locks WHERE NOT granted'));
    await action();
  } finally {
    psql.stdin.end();
    await ended;
  }
  return reply;
}
