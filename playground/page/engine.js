// The engine, which is WebAssembly. Its requests are those of `playground/src/lib.rs`.

/**
 * @typedef {(request: object, files?: Uint8Array[]) => any} Ask
 * @typedef {(done: number, expected: number) => void} Progress
 * @typedef {{memory: WebAssembly.Memory, buffer: (length: number) => number, answer: (length: number) => number}} Exports
 */

/** Replacing the worker takes a moment too, so a request that has run for less is left to finish. */
const PATIENCE_MS = 150;
/** @type {Failure} */
const CRASH = {
  cause: ["the engine stopped, most likely because the browser ran out of memory"],
  help: ["try less work or smaller files, or use ", "sim", " on the command line"],
};

/** The worker runs this function too, so it may use nothing outside itself.
 * @param {WebAssembly.Module} module @param {Progress} progress @returns {Promise<Ask>} */
async function connect(module, progress) {
  const { memory, buffer, answer } = /** @type {Exports} */ ((await WebAssembly.instantiate(module, { page: { progress } })).exports);
  /** @param {number} length */
  const bytes = (length) => {
    // Making room can move the memory, so that comes first.
    const start = buffer(length) >>> 0;
    return new Uint8Array(memory.buffer, start, length);
  };
  return (request, files = []) => {
    const parts = [new TextEncoder().encode(JSON.stringify(request, (_, value) => value?.toWellFormed?.() ?? value)), ...files];
    const room = bytes(parts.reduce((sum, part) => sum + part.length, 0));
    parts.reduce((start, part) => (room.set(part, start), start + part.length), 0);
    return JSON.parse(new TextDecoder().decode(bytes(answer(parts[0].length))));
  };
}

/** The worker's program. */
function serve() {
  /** @type {Promise<Ask> | undefined} */
  let ask;
  onmessage = async ({ data: { module, request, files } }) => {
    ask ??= connect(module, (...progress) => postMessage({ progress }));
    postMessage({ answer: await ask.then((ready) => ready(request, files)).catch(() => null) });
  };
}

/** Asks the engine in a worker, one request at a time. */
class Background {
  #program = URL.createObjectURL(new Blob([`${connect}\n(${serve})()`], { type: "text/javascript" }));
  /** @type {Worker | null} */
  #worker = null;
  #module;
  /** @type {((answer: any) => void) | null} */
  #waiting = null;
  #askedAt = 0;

  /** @param {WebAssembly.Module} module */
  constructor(module) {
    this.#module = module;
  }

  /** The answer is null if the request is cancelled, as it is by the next one.
   * @param {object} request @param {{files?: Uint8Array[], onProgress?: Progress}} options @returns {Promise<any>} */
  ask(request, { files = [], onProgress = () => {} } = {}) {
    this.cancel();
    this.#askedAt = performance.now();
    this.#worker ??= new Worker(this.#program);
    this.#worker.onerror = () => this.#end({ error: CRASH });
    this.#worker.onmessage = ({ data: { progress, answer } }) => {
      if (progress) onProgress(progress[0], progress[1]);
      else if (answer) this.#settle(answer);
      else this.#end({ error: CRASH });
    };
    this.#worker.postMessage({ module: this.#module, request, files }, /** @type {ArrayBuffer[]} */ (files.map((file) => file.buffer)));
    return new Promise((resolve) => (this.#waiting = resolve));
  }

  cancel() {
    if (this.#waiting) this.#end(null);
  }

  /** Cancels the request under way, unless it ends soon. */
  hurry() {
    const waiting = this.#waiting;
    setTimeout(() => waiting === this.#waiting && this.cancel(), this.#askedAt + PATIENCE_MS - performance.now());
  }

  /** @param {any} answer */
  #end(answer) {
    this.#worker?.terminate();
    this.#worker = null;
    this.#settle(answer);
  }

  /** @param {any} answer */
  #settle(answer) {
    this.#waiting?.(answer);
    this.#waiting = null;
  }
}
