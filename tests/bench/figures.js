// Collecting measurements, and printing them.

/** Measurements, kept under a row and a column. */
export class Samples {
  #values = new Map();

  add(row, column, value) {
    const key = JSON.stringify([row, column]);
    this.#values.set(key, [...(this.#values.get(key) ?? []), value]);
  }

  /** In the order in which they were first added to. */
  get rows() {
    return [...new Set([...this.#values.keys()].map((key) => JSON.parse(key)[0]))];
  }

  has(row, column) {
    return this.#values.has(JSON.stringify([row, column]));
  }

  #sorted(row, column) {
    return [...this.#values.get(JSON.stringify([row, column]))].sort((a, b) => a - b);
  }

  median(row, column) {
    const values = this.#sorted(row, column);
    const middle = (values.length - 1) / 2;
    return (values[Math.floor(middle)] + values[Math.ceil(middle)]) / 2;
  }

  /** The median, followed by the lowest and the highest. */
  describe(row, column) {
    const values = this.#sorted(row, column);
    return `${whole(this.median(row, column))} (${whole(values[0])}–${whole(values.at(-1))})`;
  }
}

export function whole(value) {
  return Math.round(value).toLocaleString('en-US');
}

export function ratio(numerator, denominator) {
  return `${(numerator / denominator).toFixed(2)}×`;
}

/** The milliseconds that `action` takes. */
export async function timed(action) {
  const started = performance.now();
  await action();
  return performance.now() - started;
}

/** Runs `action` once for each round, with the round's index, and says how far it is. */
export async function inRounds(name, count, action) {
  for (let round = 0; round < count; round++) {
    console.error(`${name}: round ${round + 1} of ${count}`);
    await action(round);
  }
}

/** Prints a Markdown table, whose first row is its head. */
export function printTable(title, rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  const [head, ...body] = rows.map(line);
  console.log(['', title, '', head, line(widths.map((width) => '-'.repeat(width))), ...body, ''].join('\n'));
}

/** How many times faster cdp-agent is in a row than the fastest of the peers that were measured in it. */
export function leadOver(peers, samples, row) {
  const measured = peers.filter((name) => samples.has(row, name));
  return Math.min(...measured.map((name) => samples.median(row, name))) / samples.median(row, 'cdp-agent');
}

/** Prints the samples that are kept under [site count, step], and 'cdp-agent' or a peer's name. */
export function printBesidePeers(samples, { peers, rounds, steps }) {
  const row = (count, step) => {
    const key = [count, step];
    const cells = ['cdp-agent', ...peers].map((name) => (samples.has(key, name) ? samples.describe(key, name) : 'not run'));
    return [`${count}`, `${rounds.get(count)}`, steps[step], ...cells, ratio(leadOver(peers, samples, key), 1)];
  };
  printTable('Milliseconds: median (range), with 20 keys and 10 cookies to a site', [
    ['Sites', 'Rounds', 'Step', 'cdp-agent', ...peers, 'Times faster than the fastest'],
    ...[...rounds.keys()].flatMap((count) => Object.keys(steps).map((step) => row(count, step))),
  ]);
}

/** The site counts that are measured in a round. `rounds` maps each to its number of rounds. */
export function countsIn(round, rounds) {
  return [...rounds.keys()].filter((count) => round < rounds.get(count));
}
