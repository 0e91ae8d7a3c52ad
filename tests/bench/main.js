import os from 'node:os';
import { parseArgs } from 'node:util';

const USAGE = `Usage: tests/bench/run [--short] [PART...]      or: make bench BENCH='[--short] [PART...]'

  service   Requests per second through nginx beside a FastAPI service, for three sizes of state; a worker's memory.
  sync      cdp-agent inject and export, beside Playwright on the same Chromium.
  resident  cdp-agent run beside Playwright: its start and its checkpoints; also its memory, and hook.
  tools     cdp-agent mcp beside Playwright MCP, chrome-devtools-mcp and agent-browser.
  guards    What the guards and masking add to a click and a snapshot.
  panel     From a key press in the panel to the picture that shows it.

With no part, all are run. --short makes one brief round: it shows that they work, but its figures mean little.`;

const PARTS = {
  service: './service.js',
  sync: './sync.js',
  resident: './resident.js',
  tools: './tools.js',
  guards: './guards.js',
  panel: './panel.js',
};

function readArguments() {
  try {
    const options = { short: { type: 'boolean' }, help: { type: 'boolean', short: 'h' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !Object.hasOwn(PARTS, name));
    if (unknown) throw new Error(`there is no part called '${unknown}'`);
    return { ...values, parts: positionals.length ? positionals : Object.keys(PARTS) };
  } catch (error) {
    console.error(`bench: ${error.message}\n\n${USAGE}`);
    return process.exit(2);
  }
}

const { help, short, parts } = readArguments();
if (help) {
  console.log(USAGE);
} else {
  const cpus = os.cpus();
  console.log(`${cpus.length} × ${cpus[0].model}, load average ${os.loadavg()[0].toFixed(2)} at the start`);
  for (const part of parts) await (await import(PARTS[part])).measure({ short });
}
