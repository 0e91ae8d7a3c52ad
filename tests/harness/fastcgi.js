// Just enough FastCGI to ask a worker something without nginx.
import net from 'node:net';
import { buffer } from 'node:stream/consumers';

const [BEGIN_REQUEST, PARAMS, STDIN, STDOUT] = [1, 4, 5, 6];
const RESPONDER = Buffer.from([0, 1, 0, 0, 0, 0, 0, 0]);
const HEADER_BYTES = 8;

function record(type, content = Buffer.alloc(0)) {
  const header = Buffer.from([1, type, 0, 1, 0, 0, 0, 0]);
  header.writeUInt16BE(content.length, 4);
  return Buffer.concat([header, content]);
}

function pair([name, value]) {
  const lengths = Buffer.alloc(8);
  lengths.writeUInt32BE(2 ** 31 + Buffer.byteLength(name), 0);
  lengths.writeUInt32BE(2 ** 31 + Buffer.byteLength(value), 4);
  return Buffer.concat([lengths, Buffer.from(name + value)]);
}

function standardOutput(records) {
  const parts = [];
  for (let at = 0; at < records.length;) {
    const end = at + HEADER_BYTES + records.readUInt16BE(at + 4);
    if (records[at + 1] === STDOUT) parts.push(records.subarray(at + HEADER_BYTES, end));
    at = end + records[at + 6];
  }
  return Buffer.concat(parts).toString();
}

/** Sends a request with no body to a unix socket, and returns {status, headers, body}. */
export async function askWorker(socketPath, params) {
  const socket = net.connect(socketPath);
  const encoded = Buffer.concat(Object.entries(params).map(pair));
  socket.write(
    Buffer.concat([record(BEGIN_REQUEST, RESPONDER), record(PARAMS, encoded), record(PARAMS), record(STDIN)]),
  );
  const [head, body] = standardOutput(await buffer(socket)).split('\r\n\r\n');
  const headers = Object.fromEntries(
    [...head.matchAll(/^(.+?): (.*)$/gm)].map(([, name, value]) => [name.toLowerCase(), value]),
  );
  return { status: parseInt(headers.status ?? '200', 10), headers, body: JSON.parse(body) };
}
