// Keeping the picture in step with the controls: what is sent when, and which answers count.

import { callFor, Job } from "./outputs.js";

const MOST_IN_FLIGHT = 2;
const SUMMARY = "result.json";

export class Runner {
  #listener;
  #job = null;
  #session = null; // the requests for one image, method, layer and job

  /** `listener` has prepare(blob), show(answer), fail(error), progress(stage, fraction), idle(). */
  constructor(listener) {
    this.#listener = listener;
  }

  /** Ask for a layer. While a slider moves, only its newest value waits to be sent. */
  run(order, layer) {
    const job = this.#jobFor(order);
    const subject = [order.image, order.method, layer, job];
    if (!this.#session?.subject.every((item, index) => item === subject[index])) {
      this.#session?.aborter.abort();
      this.#session = { subject, aborter: new AbortController(), sent: 0, shown: 0, inFlight: 0 };
    }
    this.#session.waiting = { order, layer };
    this.#send(this.#session);
  }

  /** Whether an order needs no more than a new cut of the present job. */
  hasSolved(order) {
    return this.#job?.serves(order) ?? false;
  }

  outputs(order, names, options) {
    return this.hasSolved(order) ? this.#job.outputs(order, names) : callFor(order, names, options);
  }

  stop() {
    this.#session?.aborter.abort();
    this.#job?.abandon();
    this.#session = this.#job = null;
  }

  #jobFor(order) {
    if (this.#job && !this.#job.serves(order)) this.stop();
    if (order.method.slow && !this.#job) {
      const job = new Job(
        order,
        (...state) => job === this.#job && this.#listener.progress(...state),
      );
      job.solved.catch(() => job === this.#job && (this.#job = null));
      this.#job = job;
      this.#listener.progress("sending");
    }
    return this.#job;
  }

  async #send(session) {
    if (!session.waiting || session.inFlight >= MOST_IN_FLIGHT || session !== this.#session) return;
    const { order, layer } = session.waiting;
    const [number, start] = [++session.sent, performance.now()];
    const isFresh = () => session === this.#session && number > session.shown;
    session.waiting = null;
    session.inFlight++;
    try {
      const files = await this.outputs(order, [layer, SUMMARY], {
        signal: session.aborter.signal,
        onBusy: () => isFresh() && this.#listener.progress("waiting for the server"),
      });
      const summary = JSON.parse(await files[SUMMARY].text());
      const picture = await this.#listener.prepare(files[layer]);
      if (isFresh()) {
        session.shown = number;
        this.#listener.show({
          order,
          layer,
          picture,
          summary,
          milliseconds: performance.now() - start,
        });
      }
    } catch (error) {
      if (isFresh() && number === session.sent && !session.waiting) {
        session.shown = number;
        this.#listener.fail(error);
      }
    }
    session.inFlight--;
    if (session.waiting) this.#send(session);
    else if (session === this.#session && session.shown === session.sent) this.#listener.idle();
  }
}
