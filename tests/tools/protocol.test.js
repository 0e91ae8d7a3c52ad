import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { readText } from '../harness/files.js';
import { Mcp, NEW, OLD, REVISIONS, useMcp } from '../harness/mcp.js';
import { assertStatus, run } from '../harness/programs.js';

const MAX_LINE_BYTES = 8 * 2 ** 20;

const request = (id, method, params) => JSON.stringify({ jsonrpc: '2.0', id, method, params });
const initialize = (protocolVersion) =>
  request('hello', 'initialize', { protocolVersion, capabilities: {}, clientInfo: { name: 'raw', version: '1' } });
const envelope = (version) => ({
  _meta: { 'io.modelcontextprotocol/protocolVersion': version, 'io.modelcontextprotocol/clientCapabilities': {} },
});

/** Gives a new server these lines and the end of its input. Returns its replies. */
async function exchange(...lines) {
  const { command, args, ...options } = new Mcp().server;
  const input = Buffer.concat(lines.flatMap((line) => [Buffer.from(line), Buffer.from('\n')]));
  const { stdout } = assertStatus(await run(command, args, { ...options, input }), 0);
  return stdout.split('\n').slice(0, -1).map(JSON.parse);
}

/** The replies to `line`, after which the server must still answer. */
async function repliesTo(line) {
  const [, ...replies] = await exchange(initialize(OLD), line, request('after', 'ping'));
  assert.deepEqual(replies.pop(), { jsonrpc: '2.0', id: 'after', result: {} });
  return replies;
}

function pingOfSize(bytes) {
  const padded = (padding) => request(1, 'ping', { padding });
  return padded('x'.repeat(bytes - padded('').length));
}

describe('the protocol', () => {
  const WRONG = {
    'text that is not JSON': ['{"jsonrpc": "2.0", "id": 1, "meth', [-32700]],
    'bytes that are not UTF-8': [Buffer.from(request(1, 'ping', { text: '\xff' }), 'latin1'), [-32700]],
    'a million open brackets': ['['.repeat(1e6), [-32700]],
    'a bare number': ['7', [-32600]],
    'an empty batch': ['[]', [-32600]],
    'a method that is no string': [request(1, 7), [-32600]],
    'an id that is an object': [request({}, 'ping'), [-32600]],
    'another version of JSON-RPC': ['{"jsonrpc": "1.0", "id": 1, "method": "ping"}', [-32600]],
    'an unknown method': [request(1, 'tools/sharpen'), [-32601]],
    'a call with no name': [request(1, 'tools/call', {}), [-32602]],
    'a call whose parameters are a list': [request(1, 'tools/call', []), [-32600, -32602]],
    'a line over 8 MiB': [pingOfSize(MAX_LINE_BYTES + 1), [-32600, -32700]],
    'a line of 40 MiB': [pingOfSize(5 * MAX_LINE_BYTES), [-32600, -32700]],
  };

  for (const [what, [line, codes]] of Object.entries(WRONG)) {
    it(`answers ${what} with one error, and goes on`, async () => {
      const replies = await repliesTo(line);

      assert.equal(replies.length, 1);
      assert.ok(codes.includes(replies[0].error?.code), JSON.stringify(replies));
    });
  }

  it('takes a line of 8 MiB', async () => {
    assert.deepEqual(await repliesTo(pingOfSize(MAX_LINE_BYTES)), [{ jsonrpc: '2.0', id: 1, result: {} }]);
  });

  it('answers no notification, and no reply that it did not ask for', async () => {
    assert.deepEqual(await repliesTo(request(undefined, 'notifications/unheard_of')), []);
    assert.deepEqual(await repliesTo(request(undefined, 'notifications/cancelled', { requestId: 99 })), []);
    assert.deepEqual(await repliesTo('{"jsonrpc": "2.0", "id": 99, "result": {}}'), []);
  });

  it('agrees to each older revision, and offers its latest for one that it does not know', async () => {
    const agreed = async (version) => (await exchange(initialize(version)))[0].result.protocolVersion;

    for (const version of [OLD, '2025-06-18', '2025-03-26', '2024-11-05']) assert.equal(await agreed(version), version);
    assert.equal(await agreed('1999-01-01'), OLD);
  });

  it(`needs no handshake in ${NEW}, and refuses a revision that it does not know`, async () => {
    const [listed, discovered, refused] = await exchange(
      request(1, 'tools/list', envelope(NEW)),
      request(2, 'server/discover', envelope(NEW)),
      request(3, 'tools/list', envelope('2999-01-01')),
    );

    const { resultType, ttlMs, cacheScope } = listed.result;
    assert.deepEqual([resultType, typeof ttlMs, typeof cacheScope], ['complete', 'number', 'string']);
    assert.ok(discovered.result.supportedVersions.includes(NEW));
    assert.equal(refused.error.code, -32022);
  });
});

describe('the list of tools', () => {
  const connect = useMcp();
  const listed = async () => (await exchange(initialize(OLD), request(1, 'tools/list')))[1].result;

  for (const [revision, options] of REVISIONS) {
    it(`is the same in ${revision}, and getting it leaves no file`, options, async () => {
      const mcp = await connect({ revision });

      assert.deepEqual((await mcp.client.listTools()).tools, (await listed()).tools);

      assert.deepEqual([fs.readdirSync(mcp.workspace), mcp.temporaryFiles], [[], []]);
    });
  }

  it('is under 14 KB', async () => {
    assert.ok(Buffer.byteLength(JSON.stringify(await listed())) < 14_000);
  });

  it("is the manual's reference: the same tools, each with all of its arguments and their choices", async () => {
    const { tools } = await listed();
    const manual = readText(new URL('../../docs/tools.md', import.meta.url));
    const rows = [...manual.matchAll(/^\| `(browser_\w+)` \|(.*)$/gm)];

    assert.deepEqual(rows.map(([, name]) => name).sort(), tools.map(({ name }) => name).sort());
    for (const { name, inputSchema } of tools) {
      const { session, ...own } = inputSchema.properties;
      const [, , row] = rows.find(([, documented]) => documented === name);
      const words = Object.entries(own).flatMap(([argument, schema]) => [argument, ...(schema.enum ?? [])]);
      assert.ok(session, `${name} takes no session`);
      assert.deepEqual(
        words.filter((word) => !row.includes(`\`${word}\``)),
        [],
        `the row of ${name} is incomplete`,
      );
    }
  });
});
