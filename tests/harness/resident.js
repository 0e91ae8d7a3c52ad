import { assertStatus, isAlive } from './programs.js';
import { DEADLINE_MS, waitFor } from './wait.js';

const living = new Set();

/** A `cdp-agent run` that serves until it is told to stop. */
export class Resident {
  #process;

  /** `started` comes from start() in programs.js. */
  static async whenReady(started) {
    const resident = new Resident();
    resident.#process = started;
    living.add(resident);
    await waitFor('the resident to be ready', async () => {
      if (!isAlive(started.pid)) throw new Error(`the resident ended early:\n${(await started.ended).stderr}`);
      return started.output.stdout.endsWith('\n');
    });
    return resident;
  }

  /** Stops those that a test left running, which must end as cleanly as any. */
  static async stopAll() {
    await Promise.all([...living].map((resident) => resident.stop()));
  }

  get pid() {
    return this.#process.pid;
  }

  /** What it has printed so far: {stdout, stderr}. */
  get output() {
    return this.#process.output;
  }

  /** Sends a signal, and returns {status, signal, stdout, stderr}. */
  end(signal) {
    const { kill, ended } = this.#process;
    const timer = setTimeout(kill, DEADLINE_MS, 'SIGKILL');
    living.delete(this);
    kill(signal);
    return ended.finally(() => clearTimeout(timer));
  }

  /** Asks it to stop, which must succeed. */
  async stop(signal = 'SIGTERM') {
    return assertStatus(await this.end(signal), 0);
  }
}
