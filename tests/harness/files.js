import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { atExit } from './cleanup.js';

const root = fs.mkdtempSync(path.join(os.tmpdir(), 'authstate-test-'));
atExit(() => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }));

/** A new empty folder, which goes when this process ends. */
export function scratchDir() {
  return fs.mkdtempSync(root + path.sep);
}

/** The paths of the regular files at any depth below `dir`. */
export function filesUnder(dir) {
  return fs.readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(dir, entry.name);
    if (entry.isDirectory()) return filesUnder(file);
    return entry.isFile() ? [file] : [];
  });
}

/** What the files below `dir` hold, by path: compare two of these to show that nothing changed. */
export function contentsOf(dir) {
  return Object.fromEntries(filesUnder(dir).map((file) => [file, readText(file)]));
}

/** The files below `dir` that hold any of `texts`. */
export function filesHolding(dir, ...texts) {
  return filesUnder(dir).filter((file) => {
    const bytes = fs.readFileSync(file);
    return texts.some((text) => bytes.includes(text));
  });
}

export function readText(file) {
  return fs.readFileSync(file, 'utf8');
}

export function modeOf(file) {
  return fs.lstatSync(file).mode & 0o7777;
}
