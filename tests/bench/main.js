import os from 'node:os';
import { parseArgs } from 'node:util';
import { printGoals, writeChart } from './goals.js';

// Each is the module of its name.
const PARTS = {
  service: "Requests per second through nginx beside a FastAPI service, for three sizes of state; a worker's memory.",
  scale: 'Clears, site-limited snapshots, a site of 5 MB, 16 writers on one user, 100,000 users and key rotation.',
  sync: 'cdp-agent inject and export, beside Playwright and agent-browser on the same Chromium.',
  resident: 'cdp-agent run beside Playwright: its start and its checkpoints; also its memory, and hook.',
  sizes: "cdp-agent's commands on small and ten times larger logins: origins, bytes, IndexedDB and contexts.",
  tools: 'cdp-agent mcp beside Playwright MCP, chrome-devtools-mcp and agent-browser.',
  calls: 'Every tool, on a small page and on a large one.',
  guards: 'What the guards and masking add to a click and a snapshot.',
  panel: 'From a key press in the panel to the picture that shows it.',
  bloat: "The database's size under ten minutes of commits. It runs only when it is named.",
};

const USAGE = `Usage: tests/bench/run [--short] [--chart FILE] [PART...]      or: make bench BENCH='...'

${Object.entries(PARTS)
  .map(([name, about]) => `  ${name.padEnd(10)}${about}`)
  .join('\n')}

With no part, all but the last are run. --short makes one brief round: it shows that they work, but its figures mean little.
--chart draws the ratios into an SVG file, whose path starts from the top of the source tree.`;

function readArguments() {
  try {
    const options = { short: { type: 'boolean' }, chart: { type: 'string' }, help: { type: 'boolean', short: 'h' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !Object.hasOwn(PARTS, name));
    if (unknown) throw new Error(`there is no part called '${unknown}'`);
    return { ...values, parts: positionals.length ? positionals : Object.keys(PARTS).slice(0, -1) };
  } catch (error) {
    console.error(`bench: ${error.message}\n\n${USAGE}`);
    return process.exit(2);
  }
}

const { help, short, chart, parts } = readArguments();
if (help) {
  console.log(USAGE);
} else {
  const cpus = os.cpus();
  console.log(`${cpus.length} × ${cpus[0].model}, load average ${os.loadavg()[0].toFixed(2)} at the start`);
  for (const part of parts) await (await import(`./${part}.js`)).measure({ short });
  printGoals();
  if (chart) writeChart(chart);
}
