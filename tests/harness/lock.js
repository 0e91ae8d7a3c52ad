import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cleanEnv } from './programs.js';
import { waitFor } from './wait.js';

/**
 * Starts a commit for a user who has a row, and keeps it waiting inside its worker while `action` runs.
 * `action` gets {holder, reply}: the id of the database's process that holds the lock, and a promise. Returns the reply.
 */
export async function duringCommit(stack, api, state, action) {
  const psql = spawn('psql', ['-XAtq', `--set=user=${api.user}`, stack.databaseUrl], { env: cleanEnv() });
  const ended = once(psql, 'close');
  let reply;
  try {
    psql.stdin.write("BEGIN; SELECT pg_backend_pid() FROM user_auth_states WHERE user_id = :'user' FOR UPDATE;\n");
    const holder = parseInt(await once(psql.stdout, 'data'), 10);
    reply = api.tryCommit(state);
    await waitFor('the commit to reach its lock', () => stack.sql('SELECT 1 FROM pg_locks WHERE NOT granted'));
    await action({ holder, reply });
  } finally {
    psql.stdin.end();
    await ended;
  }
  return reply;
}
