import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';

/** How long anything may take before a test gives up on it. Generous, for sanitizers and busy machines. */
export const DEADLINE_MS = Number(process.env.TEST_DEADLINE_MS) || 60_000;

const POLL_MS = 15;

/** Calls `probe` until it gives something truthy, and returns that. `what` completes "waiting for ...". */
export async function waitFor(what, probe) {
  const deadline = Date.now() + DEADLINE_MS;
  for (;;) {
    const result = await probe();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await pause(POLL_MS);
  }
}

/** Calls `read` until it gives `expected`. If it never does, the failure shows how the last reading differed. */
export async function assertBecomes(read, expected) {
  let last;
  try {
    await waitFor('a value', async () => isDeepStrictEqual((last = await read()), expected));
  } catch (error) {
    if (last !== undefined) assert.deepEqual(last, expected);
    throw error;
  }
}
