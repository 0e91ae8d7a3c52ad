// The live picture of the tab that is watched.
import { find } from './dom.js';

const HEAD_BYTES = 24;

/** @typedef {(message: object) => void} Send */

export class Picture {
  /** @type {HTMLCanvasElement} */
  canvas = find('#picture');
  /** Counts the tabs that have been watched, so that what was on its way for an earlier one is told apart. */
  serial = 0;
  /** @type {string | undefined} */
  #tab;
  #viewport = { width: 1, height: 1 };
  #drawing = Promise.resolve();
  #send;

  /** @param {Send} send */
  constructor(send) {
    this.#send = send;
  }

  /** @param {string} [tab] With none, no pictures are made. */
  watch(tab) {
    if (tab === this.#tab) return;
    this.#tab = tab;
    this.canvas.hidden = true;
    this.#send({ do: 'watch', tab, serial: ++this.serial });
  }

  /** @param {ArrayBuffer} message As cast.h describes it. */
  take(message) {
    const head = new DataView(message);
    const [serial, width, height] = [0, 8, 16].map((offset) => Number(head.getBigUint64(offset)));
    const jpeg = new Blob([new Uint8Array(message, HEAD_BYTES)], { type: 'image/jpeg' });
    const decoded = createImageBitmap(jpeg).catch(() => null);

    this.#drawing = this.#drawing.then(async () => {
      const bitmap = await decoded;
      if (bitmap && serial === this.serial) this.#draw(bitmap, { width, height });
      bitmap?.close();
      this.#send({ do: 'drawn', serial });
    });
  }

  /**
   * @param {ImageBitmap} bitmap
   * @param {{width: number, height: number}} viewport
   */
  #draw(bitmap, viewport) {
    const { canvas } = this;
    if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
      Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
    }
    canvas.getContext('2d', { alpha: false })?.drawImage(bitmap, 0, 0);
    canvas.hidden = false;
    this.#viewport = viewport;
  }

  /**
   * Where a point of the panel is in the tab's viewport.
   * @param {{clientX: number, clientY: number}} point
   */
  locate({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    return {
      x: ((clientX - box.left) / box.width) * this.#viewport.width,
      y: ((clientY - box.top) / box.height) * this.#viewport.height,
    };
  }
}
