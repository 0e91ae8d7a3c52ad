// Collecting measurements, and printing them.

/** Measurements, kept under a row and a column. */
export class Samples {
  #values = new Map();

  add(row, column, value) {
    const key = JSON.stringify([row, column]);
    this.#values.set(key, [...(this.#values.get(key) ?? []), value]);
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

/** Prints the samples that are kept under [site count, step], and 'cdp-agent' or 'Playwright'. */
export function printBesidePlaywright(samples, { rounds, siteCounts, steps }) {
  const names = ['cdp-agent', 'Playwright'];
  printTable(`Milliseconds: median (range) of ${rounds}, with 20 keys and 10 cookies to a site`, [
    ['Sites', 'Step', ...names, 'Times faster'],
    ...siteCounts.flatMap((count) =>
      Object.entries(steps).map(([step, title]) => [
        `${count}`,
        title,
        ...names.map((name) => samples.describe([count, step], name)),
        ratio(samples.median([count, step], 'Playwright'), samples.median([count, step], 'cdp-agent')),
      ]),
    ),
  ]);
}
