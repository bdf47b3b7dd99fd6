// A link holds the whole scenario after its #, which a browser never sends to a server.
// The text is gzipped, which shortens the link, and whose checksum shows if it was cut off.

/** @typedef {{name: string, text: string, rival: string, before: string}} Choice `before` is the text from before a remedy. */

/** Browsers refuse an address that changes many times a second. */
const ADDRESS_MS = 250;

/** Keeps the address in step with the page, so that a reload or the Back button brings the text back. */
class Address {
  #timer = 0;
  #written = Promise.resolve();

  /** @param {Choice} choice */
  follow(choice) {
    this.rest();
    this.#timer = setTimeout(() => this.write(choice), ADDRESS_MS);
  }

  rest() {
    clearTimeout(this.#timer);
  }

  /** @param {Choice} choice @param {"replaceState" | "pushState"} how */
  write({ name, text, rival, before }, how = "replaceState") {
    this.rest();
    return (this.#written = this.#written.then(async () => {
      const parts = { name, ...(rival && { beside: rival }), ...(rival === BEFORE && { before: await pack(before) }), scenario: await pack(text) };
      history[how](null, "", `#${new URLSearchParams(parts)}`);
    }).catch(() => {}));
  }

  /** Fails if the link is damaged, or a text has over `mostBytes`.
   * @param {number} mostBytes @returns {Promise<Choice>} */
  async read(mostBytes) {
    const parts = new URLSearchParams(location.hash.slice(1));
    /** @param {string} key */
    const text = (key) => {
      let room = mostBytes;
      const limit = new TransformStream({
        transform: (chunk, next) => ((room -= chunk.length) < 0 ? next.error("too long") : next.enqueue(chunk)),
      });
      return new Response(unpack((parts.get(key) ?? "").replaceAll("-", "+").replaceAll("_", "/")).pipeThrough(limit)).text();
    };
    const [name, rival] = [parts.get("name") ?? "", parts.get("beside") ?? ""];
    return { name, rival, text: await text("scenario"), before: rival === BEFORE ? await text("before") : "" };
  }
}

/** @param {string} text */
async function pack(text) {
  const packed = new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** @param {string} base64 Of gzipped bytes. */
function unpack(base64) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length).map((_, at) => characters.charCodeAt(at));
  return new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
}
