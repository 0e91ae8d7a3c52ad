import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { close, listen } from './server.js';

/** Stands in front of the service, and cuts requests off, or spoils the replies to commits that it has acted on. */
export class FaultyProxy {
  /** Each commit's body, parsed. */
  commits = [];
  /** How many commits were cut off before they reached the service. */
  blocked = 0;
  /** How many replies are being held. */
  held = 0;
  #server = http.createServer((request, response) => this.#forward(request, response).catch(() => response.destroy()));
  #target;
  #blocking = false;
  #losing = false;
  #expired;
  #released;
  #release;

  static async start(targetUrl) {
    const proxy = new FaultyProxy();
    proxy.#target = targetUrl;
    proxy.url = `http://127.0.0.1:${await listen(proxy.#server)}`;
    return proxy;
  }

  stop() {
    return close(this.#server);
  }

  /** From now on no request reaches the service. */
  block() {
    this.#blocking = true;
  }

  /** From now on the connection is cut instead of answering. */
  loseReplies() {
    this.#losing = true;
  }

  /** From now on replies wait for `mend()`. */
  holdReplies() {
    this.#released = new Promise((resolve) => (this.#release = resolve));
  }

  /** From now on the service takes this run token for a bad one. */
  expire(token) {
    this.#expired = `Bearer ${token}`;
  }

  mend() {
    this.#blocking = this.#losing = false;
    this.#release?.();
  }

  async #forward(request, response) {
    const { method, headers, url } = request;
    const isCommit = url.endsWith('/commit');
    const body = await buffer(request);
    if (this.#blocking) {
      if (isCommit) this.blocked++;
      return response.destroy();
    }
    if (this.#expired && headers.authorization === this.#expired) headers.authorization = 'Bearer expired';
    const [reply] = await once(
      http.request(this.#target + url, { method, headers, agent: false }).end(body),
      'response',
    );
    const replyBody = await buffer(reply);
    if (isCommit) {
      this.commits.push(JSON.parse(body));
      this.held++;
      await this.#released;
      this.held--;
      if (this.#losing) return response.destroy();
    }
    response.writeHead(reply.statusCode, reply.headers).end(replyBody);
  }
}
