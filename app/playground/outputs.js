// Getting the outputs of an order: a method, an image, and `values`, a list for each field.

import { Problem, request } from "./api.js";
import { unzip } from "./zip.js";

const POLL_SECONDS = 0.2;

function formOf({ image, values }, outputs = []) {
  const form = new FormData();
  form.append("image", image);
  for (const [name, list] of Object.entries({ ...values, output: outputs })) {
    for (const value of list) form.append(name, value);
  }
  return form;
}

/** Compute in one call. Returns a Blob for each name. */
export async function callFor(order, names, options = {}) {
  const body = formOf(order, names);
  const response = await request(order.method.path, { method: "POST", body, ...options });
  if (names.length > 1) return unzip(await response.arrayBuffer());
  return { [names[0]]: await response.blob() };
}

/** An order on a worker. It is solved once, and its outputs and cuts are drawn from that. */
export class Job {
  #abandoned = new AbortController();

  constructor(order, onProgress) {
    this.order = withoutCut(order);
    const options = {
      method: "POST",
      body: formOf(this.order),
      headers: { Prefer: "respond-async" },
      onBusy: () => onProgress("waiting for the server"),
    };
    // The upload is never aborted: its answer names the job, which must then be erased.
    this.url = request(order.method.path, options)
      .then((response) => response.json())
      .then(({ id }) => `v1/jobs/${id}`);
    this.solved = this.#follow(onProgress);
  }

  serves(order) {
    const [mine, other] = [this.order, withoutCut(order)];
    const flat = ({ method, image, values }) => [method, image, ...Object.entries(values).flat(2)];
    const [left, right] = [flat(mine), flat(other)];
    return left.length === right.length && left.every((item, index) => item === right[index]);
  }

  async outputs(order, names) {
    await this.solved;
    const cut = order.method.cutFields.filter((name) => name in order.values);
    const query = new URLSearchParams(cut.map((name) => [name, order.values[name][0]]));
    const { signal } = this.#abandoned;
    const get = async (name) => {
      const response = await request(`${await this.url}/outputs/${name}?${query}`, { signal });
      return [name, await response.blob()];
    };
    return Object.fromEntries(await Promise.all(names.map(get)));
  }

  /** Stop it, and erase the upload. Should that fail, the job expires by itself. */
  abandon() {
    this.#abandoned.abort();
    this.url.then((url) => request(url, { method: "DELETE", keepalive: true })).catch(() => {});
  }

  async #follow(onProgress) {
    const options = { headers: { Prefer: `wait=${POLL_SECONDS}` }, signal: this.#abandoned.signal };
    for (;;) {
      const state = await (await request(await this.url, options)).json();
      if (state.status === "succeeded") return;
      if (state.finished_at) throw new Problem(state.error ?? { detail: "The job was canceled." });
      onProgress(state.stage, state.progress);
    }
  }
}

function withoutCut(order) {
  const kept = Object.entries(order.values).filter(
    ([name]) => !order.method.cutFields.includes(name),
  );
  return { ...order, values: Object.fromEntries(kept) };
}
