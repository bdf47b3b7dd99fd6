// A link holds the whole scenario after its #, which a browser never sends to a server.
// The text is gzipped, which shortens the link, and whose checksum shows if it was cut off.

/** @typedef {{name: string, text: string, rival: string}} Choice */

/** @param {Choice} choice */
async function toFragment({ name, text, rival }) {
  const packed = new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const scenario = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return `#${new URLSearchParams({ name, ...(rival && { beside: rival }), scenario })}`;
}

/** Fails if the link is damaged, or its text has over `mostBytes`.
 * @param {string} fragment @param {number} mostBytes @returns {Promise<Choice>} */
async function fromFragment(fragment, mostBytes) {
  const parts = new URLSearchParams(fragment.slice(1));
  const base64 = (parts.get("scenario") ?? "").replaceAll("-", "+").replaceAll("_", "/");
  const limit = new TransformStream({
    transform: (chunk, next) => ((mostBytes -= chunk.length) < 0 ? next.error("too long") : next.enqueue(chunk)),
  });
  const text = await new Response(unpack(base64).pipeThrough(limit)).text();
  return { name: parts.get("name") ?? "", rival: parts.get("beside") ?? "", text };
}

/** @param {string} base64 Of gzipped bytes. */
function unpack(base64) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length).map((_, at) => characters.charCodeAt(at));
  return new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
}
