// Starts baseline.py behind a stack's own nginx, with its table in the stack's own database.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { readText } from '../harness/files.js';
import { childrenOf, output, start } from '../harness/programs.js';
import { times } from '../harness/state.js';
import { waitFor } from '../harness/wait.js';

// Debian's packages are for this Python, whichever comes first on PATH.
const PYTHON = '/usr/bin/python3';
const PACKAGES = ['fastapi', 'uvicorn', 'uvloop', 'httptools', 'asyncpg', 'ujson', 'cryptography'];
const WORKERS = 2;
const PREFIX = '/baseline';

// PostgreSQL would try in vain to compress each sealed blob.
const TABLE = `
  CREATE TABLE baseline_states (
    tenant_id text COLLATE "C", user_id text COLLATE "C", version bigint NOT NULL DEFAULT 0,
    sealed bytea NOT NULL DEFAULT '', updated_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (tenant_id, user_id)
  ) WITH (fillfactor = 70, toast_tuple_target = 8160);
  ALTER TABLE baseline_states ALTER sealed SET STORAGE EXTERNAL`;

// The same token check, log and buffers as authstated has. Unlike that, it can keep its connections open.
const LOCATION = `
  location ${PREFIX}/ {
    include authstate/authstate-gate.conf;
    client_max_body_size 64m;
    client_body_buffer_size 65m;
    proxy_buffer_size 16k;
    proxy_buffers 544 64k;
    proxy_busy_buffers_size 256k;
    proxy_max_temp_file_size 0;
    proxy_http_version 1.1;
    proxy_set_header Connection "";
    proxy_pass http://baseline/;
  }`;

function startWorker(socket, env) {
  const folder = path.dirname(fileURLToPath(import.meta.url));
  const options = ['--uds', socket, '--loop', 'uvloop', '--http', 'httptools', '--log-level', 'warning'];
  const lean = ['--no-access-log', '--no-proxy-headers', '--no-server-header', '--timeout-keep-alive', '3600'];
  return start(PYTHON, ['-B', '-m', 'uvicorn', '--app-dir', folder, ...options, ...lean, 'baseline:app'], { env, timeoutMs: 0 });
}

async function addToNginx(stack, sockets) {
  const file = stack.path('nginx', 'nginx.conf');
  const upstream = `upstream baseline { ${sockets.map((socket) => `server unix:${socket};`).join(' ')} keepalive 16; }`;
  const old = childrenOf(stack.pid('nginx'));
  fs.writeFileSync(file, readText(file).replace('server {', `${upstream}\nserver {${LOCATION}\n`));
  process.kill(stack.pid('nginx'), 'SIGHUP');
  await waitFor('nginx to reload', () => !childrenOf(stack.pid('nginx')).some((pid) => old.includes(pid)));
}

/** Gives {pids, newUser, stop}. Each worker has a socket of its own, so that nginx spreads the load evenly. */
export async function startBaseline(stack) {
  const sockets = times(WORKERS, (index) => path.join(path.dirname(stack.socket), `baseline${index}.sock`));
  const env = { BASELINE_DATABASE_URL: stack.databaseUrl, BASELINE_KEY: randomBytes(32).toString('hex') };
  await stack.sql(TABLE);
  const workers = sockets.map((socket) => startWorker(socket, env));
  const failed = Promise.race(workers.map(({ ended }) => ended));
  const ended = await Promise.race([failed, waitFor('the baseline', () => sockets.every((socket) => fs.existsSync(socket)))]);
  if (ended !== true) throw new Error(`the baseline did not start:\n${ended.stderr}`);
  await addToNginx(stack, sockets);
  return {
    pids: () => workers.map(({ pid }) => pid),
    newUser: () => stack.newUser().with({ url: stack.url + PREFIX }),
    async stop() {
      for (const worker of workers) worker.kill('SIGKILL');
      await Promise.all(workers.map((worker) => worker.ended));
    },
  };
}

export async function baselineVersions() {
  const script = 'import importlib as i, sys; print(*(f"{n} {i.import_module(n).__version__}" for n in sys.argv[1:]), sep=", ")';
  return (await output(PYTHON, ['-B', '-c', script, ...PACKAGES])).trim();
}
