// Reading the ZIP in which several outputs come. The service stores them uncompressed.

const END_RECORD = 22;

/** Return each member as a Blob, by name. */
export function unzip(buffer) {
  const view = new DataView(buffer);
  const short = (at) => view.getUint16(at, true);
  const long = (at) => view.getUint32(at, true);
  const end = buffer.byteLength - END_RECORD;
  const files = {};
  for (let entry = long(end + 16), left = short(end + 10); left > 0; left--) {
    const name = new TextDecoder().decode(new Uint8Array(buffer, entry + 46, short(entry + 28)));
    const header = long(entry + 42);
    const start = header + 30 + short(header + 26) + short(header + 28);
    files[name] = new Blob([new Uint8Array(buffer, start, long(entry + 20))]);
    entry += 46 + short(entry + 28) + short(entry + 30) + short(entry + 32);
  }
  return files;
}
