// The last resort against leftovers, for a test file that crashes or is interrupted.
const pending = new Set();

process.on('exit', () => [...pending].reverse().forEach((action) => action()));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));

/** Runs the synchronous `action` when this process ends, latest first. Returns a function that cancels it. */
export function atExit(action) {
  pending.add(action);
  return () => pending.delete(action);
}
