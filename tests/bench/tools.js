// The browser tools beside three other MCP servers. cdp-agent has every guard on, and keeps a user's stored logins in step.
import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';
import { Chromium } from '../harness/chromium.js';
import { pngSize } from '../harness/mcp.js';
import { servePythonDocs } from '../harness/packaged.js';
import { needsNode20, residentMiB } from '../harness/programs.js';
import { Sites } from '../harness/sites.js';
import { Stack } from '../harness/stack.js';
import { times } from '../harness/state.js';
import { Samples, inRounds, leadOver, printTable, timed } from './figures.js';
import { addGoal } from './goals.js';
import { SERVERS, THINKING_MS, VIEWPORT } from './servers.js';
import { SIZES, stateOfSize } from './states.js';

const FULL = { rounds: 5, smallPasses: 7, largePasses: 2 };
const SHORT = { rounds: 1, smallPasses: 1, largePasses: 1 };
const OURS = 'cdp-agent';

// Each step, with how many times faster than the fastest peer it is meant to be.
const TARGETS = {
  click: 3,
  fill: 3,
  evaluate: 3,
  'large snapshot': 2,
  navigate: 1,
  'large navigate': 1,
  screenshot: 1,
  snapshot: 1,
};
const SIZE_ROWS = {
  small: 'memory after the small page, MiB',
  large: 'memory after the large page, MiB',
  list: 'tools/list, bytes',
};

const FORM = `<h1>Sign in</h1>
  <label>Email <input></label> <label>Password <input type="password"></label>
  <label><input type="checkbox"> Remember me</label> <a href="#help">Help</a>
  <button onclick="document.title += ' as ' + document.querySelector('input').value">Continue</button>`;

/** Fills in a small form. `step(name, action)` times an action and gives its reply. */
async function smallPass(server, { sites }, step, pass) {
  const email = `user${pass}@a.test`;
  const url = sites.serve(sites.origin(), { html: `<title>Form ${pass}</title>${FORM}` });

  await step('navigate', () => server.navigate(url));
  const { text: snapshot } = await step('snapshot', server.snapshot);
  const [field, button] = [server.refIn(snapshot, 'textbox', 'Email'), server.refIn(snapshot, 'button', 'Continue')];
  await step('fill', () => server.fill(field, email));
  await step('click', () => server.click(button));
  const { text } = await step('evaluate', () => server.evaluate('document.title.toUpperCase()'));
  const { image } = await step('screenshot', server.screenshot);

  assert.ok(text.includes(`Form ${pass} as ${email}`.toUpperCase()), text);
  assert.deepEqual(pngSize(Buffer.from(image.data, 'base64')), VIEWPORT);
}

async function largePass(server, { docs }, step, pass) {
  await step('large navigate', () => server.navigate(`${docs.largeUrl}?${pass}`));
  const { text } = await step('large snapshot', server.snapshot);

  assert.ok(text.length > 25_000 && text.includes('Truth Value Testing'), text.slice(0, 500));
}

/** One server on a new browser. */
async function takeTurn(name, world, { smallPasses, largePasses }) {
  const { samples, stack, sites } = world;
  const api = stack.newUser();
  await api.commit(
    stateOfSize(SIZES.S, (count) => times(count, (index) => sites.origin(`site${index}.test`, 'https'))),
  );
  const browser = await Chromium.start({ attach: false });
  const server = await SERVERS[name](browser, api);

  async function step(row, action) {
    let reply;
    await pause(THINKING_MS);
    samples.add(row, name, 1000 * (await timed(async () => (reply = await action()))));
    return reply;
  }
  async function weigh(row) {
    const total = (await server.pids()).reduce((sum, pid) => sum + residentMiB(pid), 0);
    samples.add(row, name, total);
  }

  // The first pass pays for starting up, and is not counted.
  await smallPass(server, world, (_, action) => action(), 0);
  for (let pass = 1; pass <= smallPasses; pass++) await smallPass(server, world, step, pass);
  await weigh('small');
  for (let pass = 1; pass <= largePasses; pass++) await largePass(server, world, step, pass);
  await weigh('large');
  samples.add('list', name, Buffer.byteLength(JSON.stringify(await server.client.listTools())));
  await server.stop();
  await browser.kill();
}

export async function measure({ short }) {
  const tooOld = needsNode20('Playwright MCP');
  if (tooOld) return console.log(`tools: skipped, since ${tooOld}`);

  const plan = short ? SHORT : FULL;
  const names = Object.keys(SERVERS);
  const samples = new Samples();
  const world = { stack: await Stack.start(), sites: await Sites.start(), docs: await servePythonDocs(), samples };

  await inRounds('tools', plan.rounds, async (round) => {
    for (const turn of names.keys()) await takeTurn(names[(round + turn) % names.length], world, plan);
  });
  await Promise.all([world.docs.stop(), world.sites.stop(), world.stack.stop()]);

  const figures = (row) => names.map((name) => samples.describe(row, name));
  const peers = names.filter((name) => name !== OURS);
  for (const [row, target] of Object.entries(TARGETS)) addGoal(`Tools: ${row}`, leadOver(peers, samples, row), target);
  addGoal("Tools: memory, beside Playwright MCP's", leadOver(['Playwright MCP'], samples, 'large'), 4);
  printTable(`Microseconds: median (range) over ${plan.rounds} rounds, each server with its default settling`, [
    ['Step', ...names],
    ...Object.keys(TARGETS).map((row) => [row, ...figures(row)]),
  ]);
  return printTable("Sizes, with all of a server's processes and without the browser", [
    ['Measure', ...names],
    ...Object.entries(SIZE_ROWS).map(([row, title]) => [title, ...figures(row)]),
  ]);
}
