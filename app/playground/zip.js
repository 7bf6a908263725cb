// Reading the ZIP in which several outputs come.

const END_RECORD = 22;
const DEFLATED = 8;

/** Return each member as a Blob, by name. */
export async function unzip(buffer) {
  const view = new DataView(buffer);
  const short = (at) => view.getUint16(at, true);
  const long = (at) => view.getUint32(at, true);
  const end = buffer.byteLength - END_RECORD;
  const files = {};
  for (let entry = long(end + 16), left = short(end + 10); left > 0; left--) {
    const name = new TextDecoder().decode(new Uint8Array(buffer, entry + 46, short(entry + 28)));
    const header = long(entry + 42);
    const start = header + 30 + short(header + 26) + short(header + 28);
    const stored = new Blob([new Uint8Array(buffer, start, long(entry + 20))]);
    files[name] = short(entry + 10) === DEFLATED ? await inflate(stored) : stored;
    entry += 46 + short(entry + 28) + short(entry + 30) + short(entry + 32);
  }
  return files;
}

const inflate = (blob) =>
  new Response(blob.stream().pipeThrough(new DecompressionStream("deflate-raw"))).blob();
