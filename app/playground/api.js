// Requests to the service: the key, patience with a busy server, and refusals as errors.

import { byId } from "./dom.js";

const KEY = "edgecut-key";
const MOST_TRIES = 30;

export class Problem extends Error {
  constructor({ detail, errors = [] }) {
    super(detail);
    this.errors = errors;
  }
}

export const hasKey = () => sessionStorage.getItem(KEY) !== null;

export async function request(url, options = {}) {
  for (let tries = 1; ; tries++) {
    const key = sessionStorage.getItem(KEY);
    const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch(url, { ...options, headers }).catch((error) => {
      if (error.name === "AbortError") throw error;
      throw new Problem({ detail: "The server cannot be reached, or the file cannot be read." });
    });
    if (response.ok) return response;
    if (response.status === 401 && (key !== sessionStorage.getItem(KEY) || (await askForKey())))
      continue;
    const seconds = Number(response.headers.get("Retry-After"));
    if (!seconds || tries >= MOST_TRIES) throw await problemIn(response);
    options.onBusy?.();
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  }
}

async function problemIn(response) {
  const body = await response.json().catch(() => ({}));
  return new Problem({ detail: `The server answered ${response.status}.`, ...body });
}

let asking = null; // one question serves every request that is refused meanwhile

function askForKey() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    byId("key-error").textContent = hasKey() ? "That key was not accepted." : "";
    byId("key").value = dialog.returnValue = "";
    dialog.onclose = () => {
      const given = dialog.returnValue === "use";
      if (given) sessionStorage.setItem(KEY, byId("key").value.trim());
      asking = null;
      resolve(given);
    };
    dialog.showModal();
  });
  return asking;
}
