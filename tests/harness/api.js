import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { valuesOf } from './state.js';
import { DEADLINE_MS } from './wait.js';

export const API_BASE = '/api/v1/internal/auth-state';

/** Waits for the answer to a request, and reads it: {status, headers, body}. */
export async function replyTo(request) {
  const [response] = await once(request, 'response');
  const body = await text(response);
  return { status: response.statusCode, headers: response.headers, body: body && JSON.parse(body) };
}

export function assertProblem(reply, status, code) {
  assert.deepEqual({ status: reply.status, code: reply.body.code }, { status, code });
  assert.equal(reply.headers['content-type'], 'application/problem+json');
}

function bodyOf(reply) {
  assert.equal(reply.status, 200, JSON.stringify(reply.body));
  return reply.body;
}

/** One user's view of the service. The `try` methods give any reply; the others insist on 200 and give its body. */
export class Api {
  constructor({ url, token, user, profile }) {
    Object.assign(this, { url, token, user, profile });
  }

  /** The same client with some of {url, token, user, profile} changed. */
  with(changes) {
    return new Api({ ...this, ...changes });
  }

  /** A request that is not ended yet, on a connection of its own. */
  open(method, route, headers = {}) {
    const identity = { 'X-User-Id': this.user, ...(this.profile && { 'X-Profile': this.profile }) };
    return http.request(this.url + API_BASE + route, {
      method,
      agent: false,
      signal: AbortSignal.timeout(DEADLINE_MS),
      headers: { ...(this.token && { 'X-Internal-Token': this.token }), ...identity, ...headers },
    });
  }

  send(method, route, body, headers) {
    return replyTo(this.open(method, route, headers).end(typeof body === 'object' ? JSON.stringify(body) : body));
  }

  tryHealth() {
    return replyTo(http.get(`${this.url}/healthz`, { agent: false }));
  }

  trySnapshot() {
    return this.send('GET', '/snapshot');
  }

  /** Offers `state` as a run's additions. `members` add to the body, or replace parts of it. */
  tryCommit(state, members = {}, headers = {}) {
    return this.send('POST', '/commit', { base_version: 0, base_state: {}, new_state: state, ...members }, headers);
  }

  async snapshot() {
    return bodyOf(await this.trySnapshot());
  }

  async commit(state, members, headers) {
    return bodyOf(await this.tryCommit(state, members, headers));
  }

  async clear(query = '') {
    return bodyOf(await this.send('DELETE', query));
  }

  async runToken(claims = {}) {
    return bodyOf(await this.send('POST', '/tokens', claims)).token;
  }

  /** The stored cookies' values, by name. */
  async cookies() {
    return valuesOf((await this.snapshot()).state.cookies);
  }

  /** The stored localStorage, by origin. */
  async storage() {
    return (await this.snapshot()).state.local_storage;
  }
}
