// The size of the database's tables under steady one-cookie commits, with PostgreSQL's own autovacuum.
import { Stack } from '../harness/stack.js';
import { inRounds, printTable, ratio, whole } from './figures.js';
import { LOADS, makeGroup, runLoad } from './loads.js';
import { SIZES, stateOfSize } from './states.js';

const FULL = { rounds: 20, seconds: 30, users: 1000 };
const SHORT = { rounds: 1, seconds: 2, users: 16 };

const LIVE = `SELECT (SELECT sum(length(encrypted_entries)) FROM user_auth_sites)
  + (SELECT sum(length(encrypted_state)) FROM user_auth_states)`;
const ON_DISK = "SELECT pg_total_relation_size('user_auth_sites') + pg_total_relation_size('user_auth_states')";

export async function measure({ short }) {
  const { rounds, seconds, users } = short ? SHORT : FULL;
  const stack = await Stack.start();
  const group = await makeGroup(stack, stateOfSize(SIZES.M), users);
  const [live, atFirst] = [Number(await stack.sql(LIVE)), Number(await stack.sql(ON_DISK))];
  let [commits, most] = [0, 0];

  await inRounds('bloat', rounds, async () => {
    commits += (await runLoad(stack, [], LOADS.oneCookie, group, { seconds })).rate * seconds;
    most = Math.max(most, Number(await stack.sql(ON_DISK)));
  });
  await stack.stop();

  printTable(`Tables and indexes ÷ live data, for ${whole(users)} users with M`, [
    ['Seconds', 'Commits', 'At first', 'At most'],
    [whole(rounds * seconds), whole(commits), ratio(atFirst, live), ratio(most, live)],
  ]);
}
