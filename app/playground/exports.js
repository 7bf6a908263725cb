// The dialogs that take a result away: as files, or as code that gives it again.

import { hasKey } from "./api.js";
import { byId, element, prose } from "./dom.js";
import { asCurl, asPython } from "./snippets.js";

const KINDS = { Pictures: /\.png$/, "Exact values": /\.(npy|tiff)$/, "Tables and figures": /./ };
const COPIED_MILLISECONDS = 1500;

export function openDownloads({ order }, runner) {
  const kindOf = (name) => Object.keys(KINDS).find((kind) => KINDS[kind].test(name));
  const button = (name) =>
    element(
      "button",
      { type: "button", onclick: (event) => save(order, name, runner, event.target) },
      name,
    );
  const groups = Object.keys(KINDS).flatMap((kind) => {
    const names = order.method.outputs.filter((name) => kindOf(name) === kind);
    return [element("h3", {}, kind), element("div", { className: "chips" }, names.map(button))];
  });
  byId("outputs").replaceChildren(...groups);
  byId("download-error").replaceChildren();
  byId("downloads").showModal();
}

async function save(order, name, runner, button) {
  button.ariaBusy = "true";
  byId("download-error").replaceChildren();
  try {
    const href = URL.createObjectURL((await runner.outputs(order, [name]))[name]);
    element("a", { href, download: `${order.image.name}.${name}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    byId("download-error").replaceChildren(...prose(error.message));
  }
  button.ariaBusy = "false";
}

export function openCode({ order, layer }) {
  byId("curl").textContent = asCurl(order, layer, hasKey());
  byId("python").textContent = asPython(order, layer, hasKey());
  byId("code").showModal();
}

for (const button of document.querySelectorAll("[data-copies]")) {
  const [snippet, label] = [byId(button.dataset.copies), button.textContent];
  button.onclick = () => {
    // navigator.clipboard is missing on plain HTTP, as a server in the next room often is.
    getSelection().selectAllChildren(snippet);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = label), COPIED_MILLISECONDS);
  };
}
