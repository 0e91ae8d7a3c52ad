// What the guards and masking add to a call, with 2 MB of logins stored.
import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';
import { Mcp } from '../harness/mcp.js';
import { Sites } from '../harness/sites.js';
import { Stack } from '../harness/stack.js';
import { Samples, inRounds, printTable, timed } from './figures.js';
import { THINKING_MS, everyGuard } from './servers.js';
import { SIZES, stateOfSize } from './states.js';

const PASSES = 12;
const PAGE = `<title>0</title><button onclick="document.title++">Count</button><a href="/a/long/address/1234567890">On</a>`;
const CALLS = { click: ['browser_click', { selector: 'button' }], snapshot: ['browser_snapshot'] };

export async function measure({ short }) {
  const [stack, sites, samples] = [await Stack.start(), await Sites.start(), new Samples()];
  const [empty, api] = [stack.newUser(), stack.newUser()];
  await api.commit(stateOfSize(SIZES.L));
  // Masking cannot be turned off, but has nothing to look for where nothing is stored.
  const setUps = { 'Nothing stored, no options': { api: empty }, L: { api }, 'L, every guard': { api, ...everyGuard() } };

  await inRounds('guards', short ? 1 : 5, async () => {
    for (const [name, settings] of Object.entries(setUps)) {
      const mcp = await Mcp.connect(settings);
      await mcp.visit(sites.serve(sites.origin(), { html: PAGE }));
      for (let pass = 0; pass < PASSES; pass++) {
        for (const [row, call] of Object.entries(CALLS)) {
          await pause(THINKING_MS);
          samples.add(row, name, 1000 * (await timed(() => mcp.call(...call))));
        }
      }
      assert.equal(await mcp.evaluate('document.title'), `${PASSES}`);
      await mcp.stop();
    }
  });
  await Promise.all([sites.stop(), stack.stop()]);

  const names = Object.keys(setUps);
  printTable('Microseconds: median (range)', [
    ['Call', ...names],
    ...Object.keys(CALLS).map((row) => [row, ...names.map((name) => samples.describe(row, name))]),
  ]);
}
