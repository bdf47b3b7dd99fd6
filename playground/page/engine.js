// The engine, which is WebAssembly. Its requests are those of `playground/src/lib.rs`.

/**
 * @typedef {{cause: string, help?: string, line?: number}} Failure
 * @typedef {(request: object) => any} Ask
 * @typedef {{memory: WebAssembly.Memory, buffer: (length: number) => number, answer: () => number}} Exports
 */

/** Replacing the worker takes a moment too, so a request that has run for less is left to finish. */
const PATIENCE_MS = 150;
/** @type {Failure} */
const CRASH = {
  cause: "the engine stopped, most likely because the browser ran out of memory",
  help: "shorten the run, or download the scenario and give it to `sim run`",
};

/** The worker runs this function too, so it may use nothing outside itself.
 * @param {WebAssembly.Module} module @returns {Promise<Ask>} */
async function connect(module) {
  const { memory, buffer, answer } = /** @type {Exports} */ ((await WebAssembly.instantiate(module)).exports);
  /** @param {number} length */
  const bytes = (length) => {
    // Making room can move the memory, so that comes first.
    const start = buffer(length) >>> 0;
    return new Uint8Array(memory.buffer, start, length);
  };
  return (request) => {
    const sent = new TextEncoder().encode(JSON.stringify(request, (_, value) => value?.toWellFormed?.() ?? value));
    bytes(sent.length).set(sent);
    return JSON.parse(new TextDecoder().decode(bytes(answer())));
  };
}

/** The worker's program. */
function serve() {
  /** @type {Promise<Ask> | undefined} */
  let ask;
  onmessage = async ({ data: { module, request } }) => {
    ask ??= connect(module);
    postMessage(await ask.then((ready) => ready(request)).catch(() => null));
  };
}

/** Asks the engine in a worker, one request at a time. */
class Background {
  #program = URL.createObjectURL(new Blob([`${connect}\n(${serve})()`], { type: "text/javascript" }));
  #worker = new Worker(this.#program);
  #module;
  /** @type {((answer: any) => void) | null} */
  #waiting = null;
  #askedAt = 0;

  /** @param {WebAssembly.Module} module */
  constructor(module) {
    this.#module = module;
  }

  /** The answer is null if the request is cancelled.
   * @param {object} request @returns {Promise<any>} */
  ask(request) {
    this.#askedAt = performance.now();
    this.#worker.onmessage = ({ data }) => (data ? this.#settle(data) : this.#restart({ error: CRASH }));
    this.#worker.onerror = () => this.#restart({ error: CRASH });
    this.#worker.postMessage({ module: this.#module, request });
    return new Promise((resolve) => (this.#waiting = resolve));
  }

  cancel() {
    if (this.#waiting) this.#restart(null);
  }

  /** Cancels the request under way, unless it ends soon. */
  hurry() {
    const waiting = this.#waiting;
    setTimeout(() => waiting === this.#waiting && this.cancel(), this.#askedAt + PATIENCE_MS - performance.now());
  }

  /** @param {any} answer */
  #restart(answer) {
    this.#worker.terminate();
    this.#worker = new Worker(this.#program);
    this.#settle(answer);
  }

  /** @param {any} answer */
  #settle(answer) {
    this.#waiting?.(answer);
    this.#waiting = null;
  }
}
