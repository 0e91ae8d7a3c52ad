// The ratios that the project aims at, gathered from the parts, as a table and as a chart.
import fs from 'node:fs';
import { printTable } from './figures.js';

const WIDTH = 760;
const LABEL_WIDTH = 330;
const ROW_HEIGHT = 22;
const TICKS = [1, 2, 5, 10, 20, 50, 100];
const [LOWEST, HIGHEST] = [0.5, 200];

const goals = [];

/** Notes how many times better than the best alternative something is, and is meant to be. */
export function addGoal(title, reached, goal) {
  goals.push({ title, reached, goal, met: reached >= goal });
}

const times = (value) => `${value.toFixed(value < 10 ? 1 : 0)}×`;

export function printGoals() {
  if (!goals.length) return;
  printTable('Times better than the best alternative', [
    ['Measure', 'Reached', 'Goal', ''],
    ...goals.map(({ title, reached, goal, met }) => [title, `${reached.toFixed(2)}×`, `${goal}×`, met ? 'met' : 'short']),
  ]);
}

/** Writes an SVG picture: a bar for each ratio, on a logarithmic scale, with a mark at its goal. */
export function writeChart(file) {
  const across = (value) => Math.log(Math.min(Math.max(value, LOWEST), HIGHEST) / LOWEST) / Math.log(HIGHEST / LOWEST);
  const x = (value) => Math.round(LABEL_WIDTH + across(value) * (WIDTH - LABEL_WIDTH - 20));
  const y = (row) => (row + 3) * ROW_HEIGHT;
  const text = (left, top, anchor, words) => `<text x="${left}" y="${top}" text-anchor="${anchor}">${words}</text>`;
  const bottom = y(goals.length);

  const grid = TICKS.map(
    (tick) =>
      `<path d="M${x(tick)} ${y(0) - 4}V${bottom}" stroke="${tick === 1 ? '#777' : '#ddd'}"/>` +
      text(x(tick), y(0) - 10, 'middle', `${tick}×`),
  );
  const bars = goals.map(
    ({ title, reached, goal, met }, row) =>
      text(LABEL_WIDTH - 10, y(row) + 12, 'end', title) +
      `<path d="M${x(LOWEST)} ${y(row) + 8}H${x(reached)}" stroke="${met ? '#2f6fd6' : '#e0962b'}" stroke-width="14"/>` +
      `<path d="M${x(goal)} ${y(row) - 1}v18" stroke="#111" stroke-width="2"/>` +
      text(x(Math.max(reached, goal)) + 6, y(row) + 12, 'start', times(reached)),
  );
  const lines = [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${bottom + 10}" font-family="sans-serif" font-size="12">`,
    '<rect width="100%" height="100%" fill="white"/>',
    text(WIDTH / 2, 22, 'middle', 'Times better than the best alternative. A black mark is the goal, and orange falls short of it.'),
    ...grid,
    ...bars,
    '</svg>\n',
  ];
  fs.writeFileSync(file, lines.join('\n'));
}
