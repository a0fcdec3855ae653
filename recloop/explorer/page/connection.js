// The tab's one WebSocket: each request gets one reply.

const ARRAYS = { float32: Float32Array, int32: Int32Array, uint16: Uint16Array, uint8: Uint8Array };
const LOST =
  "The connection to the server is lost. If `recloop serve` is still running, reload this page to go on with the run. " +
  "If it has stopped, start it again and open the new address that it prints: the run then begins at step 0.";

/** The token lets this page in. The tab's name outlives a reload, and so finds the same run. */
function address() {
  sessionStorage.tab ??= crypto.randomUUID();
  const token = new URLSearchParams(location.search).get("token");
  return `ws://${location.host}/tab?${new URLSearchParams({ token, tab: sessionStorage.tab })}`;
}

function withArrays(key, value) {
  if (!value?.dtype) return value;
  const text = atob(value.bytes);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return new ARRAYS[value.dtype](bytes.buffer);
}

export class Connection {
  #socket = new WebSocket(address());
  #opened = new Promise((resolve) => this.#socket.addEventListener("open", resolve));
  #waiting = new Map();
  #lastId = 0;

  constructor(onLost) {
    this.#socket.addEventListener("message", ({ data }) => {
      const reply = JSON.parse(data, withArrays);
      this.#waiting.get(reply.id).resolve(reply);
      this.#waiting.delete(reply.id);
    });
    this.#socket.addEventListener("close", ({ reason }) => {
      this.#waiting.clear();
      onLost(reason || LOST);
    });
  }

  get open() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  /** The oldest request that has no reply yet, with the time `since` which it has waited. */
  get oldest() {
    return this.#waiting.values().next().value;
  }

  /** Never settles once the connection is lost. */
  async ask(request) {
    await this.#opened;
    return new Promise((resolve) => {
      if (!this.open) return;
      this.#waiting.set(++this.#lastId, { ...request, resolve, since: performance.now() });
      this.#socket.send(JSON.stringify({ ...request, id: this.#lastId }));
    });
  }
}
