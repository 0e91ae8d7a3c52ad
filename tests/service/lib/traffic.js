// Commits that keep coming while a test breaks things, and the audit of what became of them.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { cookie, times } from '../../harness/state.js';
import { waitFor } from '../../harness/wait.js';

/** How often a test repeats its fault. TEST_ROUNDS=20 is the full count. */
export const ROUNDS = Number(process.env.TEST_ROUNDS) || 2;

const WRITERS_PER_CLIENT = 2;
const RETRY_PAUSE_MS = 10;

/** A commit that is spread over three rows, so that half of one would show. */
function stateFor(id) {
  return {
    cookies: [cookie(`a${id}`, 'marker-value'), cookie(`b${id}`, 'marker-value', { domain: 'b.test' })],
    local_storage: { 'https://c.test': { [`c${id}`]: 'marker-value' } },
  };
}

export class Traffic {
  /** What each request that did not get a 200 got. */
  failures = [];
  #sent = [];
  #acknowledged;
  #stopping = false;

  /** Writes through each of the `clients`: to its user, and now and then to a new profile of that user. */
  constructor(clients) {
    const writers = clients.flatMap((api) => times(WRITERS_PER_CLIENT, () => api));
    this.#acknowledged = writers.map(() => 0);
    this.running = Promise.all(writers.map((api, index) => this.#write(api, index)));
  }

  /** Runs `action` under this traffic, and audits it through `reader`, a client whose address is to be used. */
  static async during(clients, action, reader = clients[0]) {
    const traffic = new Traffic(clients);
    try {
      await traffic.flows();
      await action(traffic);
      await traffic.flows();
    } finally {
      traffic.#stopping = true;
      await traffic.running;
    }
    await traffic.#audit(reader);
    return traffic;
  }

  async #write(client, index) {
    while (!this.#stopping) {
      const id = this.#sent.length;
      const api = id % 20 === 19 ? client.with({ profile: randomUUID() }) : client;
      const sent = { id, api, acknowledged: false };
      this.#sent.push(sent);
      const reply = await api
        .tryCommit(stateFor(id), {}, id % 4 ? { Prefer: 'return=minimal' } : {})
        .catch((error) => ({ status: error.code ?? error.name }));
      sent.acknowledged = reply.status === 200;
      if (sent.acknowledged) {
        this.#acknowledged[index]++;
      } else {
        this.failures.push(reply.status);
        await pause(RETRY_PAUSE_MS);
      }
    }
  }

  /** Waits until every writer has had more commits acknowledged. */
  flows() {
    const before = [...this.#acknowledged];
    return waitFor('commits to flow', () => this.#acknowledged.every((count, index) => count > before[index] + 2));
  }

  get summary() {
    return `${this.#sent.length} commits sent, ${this.failures.length} not acknowledged`;
  }

  /** Every acknowledged commit is there, every other is whole or absent, and the versions count them. */
  async #audit({ url, token }) {
    const profiles = new Map();
    for (const sent of this.#sent) {
      const name = `${sent.api.user},${sent.api.profile}`;
      profiles.set(name, profiles.get(name) ?? []).get(name).push(sent);
    }
    for (const commits of profiles.values()) {
      const { version, state } = await commits[0].api.with({ url, token }).snapshot();
      const storage = Object.keys(state.local_storage['https://c.test'] ?? {});
      const names = new Set([...state.cookies.map(({ name }) => name), ...storage]);
      for (const { id, acknowledged } of commits) {
        const parts = ['a', 'b', 'c'].filter((part) => names.has(part + id)).length;
        assert.ok(parts === 3 || (parts === 0 && !acknowledged), `commit ${id} has ${parts} of its 3 parts`);
      }
      assert.equal(version, names.size / 3);
    }
  }
}
