// What IndexedDB can hold, to JSON and back. The script's value is {encode, decode}.
//
// The encoding is that of Playwright's state files, so that those need no converting: a container is an array led
// by a tag, and any other value that JSON lacks is an object with one telling member. What Playwright cannot
// decode is called extended. Its older files, with containers as objects, are read too.
(() => {
  // With the levels around it, a record then fits the service's default limit of 64.
  const MAX_DEPTH = 48;

  /** @type {Record<string, new (buffer: ArrayBuffer) => ArrayBufferView>} */
  const VIEWS = {
    i8: Int8Array,
    ui8: Uint8Array,
    ui8c: Uint8ClampedArray,
    i16: Int16Array,
    ui16: Uint16Array,
    i32: Int32Array,
    ui32: Uint32Array,
    f32: Float32Array,
    f64: Float64Array,
    bi64: BigInt64Array,
    bui64: BigUint64Array,
  };

  /** @type {Record<string, unknown>} */
  const CONSTANTS = { undefined, null: null, NaN, Infinity, '-Infinity': -Infinity, '-0': -0 };

  /** @param {ArrayBufferLike | ArrayBufferView} data */
  const toBase64 = (data) => {
    const bytes = ArrayBuffer.isView(data)
      ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
      : new Uint8Array(data);
    return /** @type {any} */ (bytes).toBase64();
  };

  /** @param {string} text @returns {ArrayBuffer} */
  const fromBase64 = (text) => /** @type {any} */ (Uint8Array).fromBase64(text).buffer;

  /**
   * The bytes of Blobs and the material of keys come later: `finish` fills them in.
   * @param {unknown} root
   * @returns {{json: unknown, plain: boolean, extended: boolean, lateBytes: number, finish: () => Promise<unknown>} | null}
   *   Null for a value that cannot leave the browser.
   */
  function encode(root) {
    /** @type {Map<unknown, number>} */
    const numbers = new Map();
    /** @type {(() => Promise<unknown>)[]} */
    const chores = [];
    let [plain, extended, movable, lateBytes] = [true, false, true, 0];

    /** @param {any} value @returns {unknown} */
    function encodeExtended(value) {
      extended = true;
      if (value instanceof DataView) return { dv: toBase64(value) };
      if ([Boolean, Number, String, BigInt].some((type) => value instanceof type)) {
        return { box: visit(value.valueOf(), 0) };
      }
      if (value instanceof Blob) {
        const blob = { b: '', type: value.type };
        if (value instanceof File) Object.assign(blob, { name: value.name, lastModified: value.lastModified });
        lateBytes += (value.size * 4) / 3;
        chores.push(async () => (blob.b = toBase64(await value.arrayBuffer())));
        return { blob };
      }
      if (globalThis.CryptoKey && value instanceof CryptoKey && value.extractable) {
        const key = { jwk: {}, algorithm: encode(value.algorithm)?.json, usages: value.usages };
        // The exponent makes an RSA key's algorithm the only one that is not plain.
        if ('publicExponent' in value.algorithm) key.algorithm = { ...value.algorithm, publicExponent: undefined };
        chores.push(async () => (key.jwk = await crypto.subtle.exportKey('jwk', value)));
        return { key };
      }
      movable = false;
      return null;
    }

    /** @param {any} value @returns {unknown} */
    function encodeLeaf(value) {
      plain = false;
      const constant = Object.keys(CONSTANTS).find((name) => Object.is(CONSTANTS[name], value));
      const view = Object.keys(VIEWS).find((name) => value instanceof VIEWS[name]);
      if (constant) return { v: constant };
      if (view) return { ta: { b: toBase64(value), k: view } };
      if (typeof value === 'bigint') return { bi: String(value) };
      if (value instanceof Date) return { d: value.toJSON() ?? 'invalid' };
      if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
      if (value instanceof Error) return { e: { n: value.name, m: value.message, s: value.stack } };
      if (value instanceof ArrayBuffer) return { ab: { b: toBase64(value) } };
      return encodeExtended(value);
    }

    /** @param {any} value @returns {[string, unknown[]] | undefined} */
    function openContainer(value) {
      if (Array.isArray(value)) return ['a', Array.from(value)];
      if (value instanceof Map) return ['m', [...value].flat()];
      if (value instanceof Set) return ['s', [...value]];
      if (value && Object.getPrototypeOf(value) === Object.prototype) return ['o', Object.entries(value).flat()];
    }

    /** @param {any} value @param {number} depth @returns {unknown} */
    function visit(value, depth) {
      const isNumber = Number.isFinite(value) && !Object.is(value, -0);
      if (isNumber || typeof value === 'string' || typeof value === 'boolean') return value;
      if (value === null) return { v: 'null' };
      if (numbers.has(value)) {
        plain = false;
        return { ref: numbers.get(value) };
      }

      const [tag, items] = openContainer(value) ?? [];
      if (!items) return encodeLeaf(value);
      numbers.set(value, numbers.size + 1);
      plain &&= tag === 'a' || tag === 'o';
      movable &&= depth < MAX_DEPTH;
      return movable ? [tag, ...items.map((item) => visit(item, depth + 1))] : null;
    }

    const json = visit(root, 0);
    const finish = () => Promise.all(chores.map((chore) => chore()));
    return movable ? { json: plain ? root : json, plain, extended, lateBytes, finish } : null;
  }

  /** @type {Record<string, (content: any) => unknown>} */
  const LEAVES = {
    v: (name) => CONSTANTS[name],
    d: (text) => new Date(text),
    u: (text) => text,
    bi: BigInt,
    r: ({ p, f }) => new RegExp(p, f),
    e: ({ n, m, s }) => Object.assign(new Error(m), { name: n, stack: s }),
    ta: ({ b, k }) => new VIEWS[k](fromBase64(b)),
    ab: ({ b }) => fromBase64(b),
    dv: (text) => new DataView(fromBase64(text)),
    box: async (json) => Object(await decode(json)),
    blob: ({ b, name, ...options }) =>
      name === undefined ? new Blob([fromBase64(b)], options) : new File([fromBase64(b)], name, options),
    key: ({ jwk, algorithm, usages }) => crypto.subtle.importKey('jwk', jwk, algorithm, true, usages),
  };

  /** @param {unknown} root @returns {Promise<unknown>} */
  function decode(root) {
    /** @type {unknown[]} */
    const containers = [];

    /** @param {string} tag @param {unknown[]} items */
    async function fill(tag, items) {
      /** @type {any} */
      const container = { a: [], o: {}, m: new Map(), s: new Set() }[tag];
      containers.push(container);
      for (let at = 0; at < items.length; ) {
        const first = await visit(items[at++]);
        if (tag === 'a') container.push(first);
        else if (tag === 's') container.add(first);
        else if (tag === 'm') container.set(first, await visit(items[at++]));
        else {
          // Assigning would take the name __proto__ for the prototype.
          const value = await visit(items[at++]);
          Object.defineProperty(container, String(first), { value, enumerable: true, writable: true, configurable: true });
        }
      }
      return container;
    }

    /** @param {any} json @returns {Promise<unknown>} */
    async function visit(json) {
      if (json === null || typeof json !== 'object') return json;
      if (Array.isArray(json)) return fill(json[0], json.slice(1));
      if ('a' in json) return fill('a', json.a);
      if ('o' in json) return fill('o', json.o.flatMap((/** @type {any} */ { k, v }) => [k, v]));
      if ('ref' in json) return containers[json.ref - 1];
      const [[member, content]] = Object.entries(json);
      return LEAVES[member](content);
    }

    return visit(root);
  }

  return { encode, decode };
})();
