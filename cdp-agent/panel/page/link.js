// The WebSocket to cdp-agent, which is opened again whenever it is lost.

const PING_MS = 20_000;
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 30_000;
const CLOSE_NO_TOKEN = 4001;
const CLOSE_TOO_MANY = 4002;
const TOKEN_KEY = 'authstate-panel-token';

/**
 * @typedef {'connecting' | 'open' | 'away' | 'crowded' | 'refused' | 'tokenless'} LinkState
 * @typedef {object} Listener
 * @property {(state: LinkState, retryMs?: number) => void} onState
 * @property {(message: any) => void} onMessage
 * @property {(picture: ArrayBuffer) => void} onPicture
 */

/** The token moves from the address, which others may see on the screen, to storage that only this tab has. */
function takeToken() {
  const given = location.hash.slice(1);
  try {
    if (given) sessionStorage.setItem(TOKEN_KEY, given);
    history.replaceState(null, '', location.pathname + location.search);
    return sessionStorage.getItem(TOKEN_KEY);
  } catch {
    // A frame may be denied storage.
    return given;
  }
}

export class Link {
  /** @type {WebSocket | undefined} */
  #socket;
  #listener;
  #retryMs = FIRST_RETRY_MS;
  #retryTimer = 0;
  #pingTimer = 0;
  #heard = false;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
  }

  connect() {
    const token = takeToken();
    this.close();
    this.#listener.onState(token ? 'connecting' : 'tokenless');
    if (!token) return;

    const socket = new WebSocket(new URL('api/browser/socket', location.href).href.replace(/^http/, 'ws'));
    this.#socket = socket;
    this.#heard = false;
    this.#pingTimer = setInterval(() => this.#ping(), PING_MS);
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => this.send({ token });
    socket.onmessage = ({ data }) => this.#take(data);
    socket.onclose = ({ code }) => this.#lose(code);
  }

  close() {
    clearTimeout(this.#retryTimer);
    clearInterval(this.#pingTimer);
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = undefined;
  }

  /**
   * What is sent while the link is down is dropped: a key press must not arrive late.
   * @param {object} message
   */
  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /** @param {string | ArrayBuffer} data */
  #take(data) {
    this.#heard = true;
    if (typeof data !== 'string') return this.#listener.onPicture(data);

    const message = JSON.parse(data);
    if (message.hello) {
      this.#retryMs = FIRST_RETRY_MS;
      this.#listener.onState('open');
    }
    return this.#listener.onMessage(message);
  }

  #ping() {
    if (!this.#heard) return this.#lose();
    this.#heard = false;
    return this.send({ do: 'ping' });
  }

  /** @param {number} [code] */
  #lose(code) {
    const waitMs = this.#retryMs;
    this.close();
    if (code === CLOSE_NO_TOKEN) return this.#listener.onState('refused');
    this.#retryTimer = setTimeout(() => this.connect(), waitMs);
    this.#retryMs = Math.min(waitMs * 2, LAST_RETRY_MS);
    return this.#listener.onState(code === CLOSE_TOO_MANY ? 'crowded' : 'away', waitMs);
  }
}
