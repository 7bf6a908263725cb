// A request as a curl command and as a Python script. The key itself never appears in either.

const KEY_VARIABLE = "EDGECUT_API_KEY";
const PLAIN = /^[\w.+:/=-]+$/;

const shellWord = (text) =>
  /^[\w.+:/=@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
const pythonText = JSON.stringify;

function partsOf({ method, image, values }, output) {
  const entries = Object.entries({ image: [image], ...values, output: [output] });
  const isFile = ([, list]) => list[0] instanceof File;
  return {
    url: new URL(method.path, document.baseURI).href,
    files: entries.filter(isFile).map(([name, [file]]) => [name, file.name]),
    texts: entries.filter((entry) => !isFile(entry)),
  };
}

export function asCurl(order, output, withKey) {
  const { url, files, texts } = partsOf(order, output);
  // Inside -F, curl reads ; and , in a file's name, and @ and < in a value, as its own syntax.
  const path = (name) => (PLAIN.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`);
  const text = (name, value) =>
    `${PLAIN.test(value) ? "-F" : "--form-string"} ${shellWord(`${name}=${value}`)}`;
  return [
    `curl --fail-with-body ${shellWord(url)}`,
    ...(withKey ? [`-H "Authorization: Bearer $${KEY_VARIABLE}"`] : []),
    ...files.map(([name, file]) => `-F ${shellWord(`${name}=@${path(file)}`)}`),
    ...texts.flatMap(([name, list]) => list.map((value) => text(name, value))),
    `-o ${shellWord(output)}`,
  ].join(" \\\n  ");
}

export function asPython(order, output, withKey) {
  const { url, files, texts } = partsOf(order, output);
  const dict = (entries, write) =>
    `{${entries.map(([name, value]) => `${pythonText(name)}: ${write(value)}`).join(", ")}}`;
  const value = (list) =>
    list.length > 1 ? `[${list.map((one) => pythonText(one)).join(", ")}]` : pythonText(list[0]);
  const bearer = `    headers={"Authorization": "Bearer " + os.environ["${KEY_VARIABLE}"]},\n`;
  return `${withKey ? "import os\n" : ""}from pathlib import Path

import httpx

response = httpx.post(
    ${pythonText(url)},
${withKey ? bearer : ""}    files=${dict(files, (name) => `open(${pythonText(name)}, "rb")`)},
    data=${dict(texts, value)},
    timeout=120,
)
Path(${pythonText(output)}).write_bytes(response.raise_for_status().content)`;
}
