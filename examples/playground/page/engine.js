// A worker that does one job at a time. A newer job replaces the one before it.
import { byId } from './dom.js';

// A job that is out of date may finish within this time, which is cheaper than a new worker.
const PATIENCE_MS = 1000;

function unpack(id, type) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  return new Response(stream, { headers: { 'Content-Type': type } });
}

let compiled, scriptAddress;

export async function loadEngines() {
  compiled = await WebAssembly.compile(await unpack('packed-library', '').arrayBuffer());
  scriptAddress = URL.createObjectURL(await unpack('packed-worker', 'text/javascript').blob());
}

export class Engine {
  #card;
  #worker = null;
  #running = null;
  #waiting = null;
  #timer = 0;

  // The card shows that work is going on, and has the button that cancels it.
  constructor(card) {
    this.#card = card;
    card.querySelector('.busy button').addEventListener('click', () => {
      const job = this.#waiting ?? this.#running;
      this.#endWorker();
      this.#waiting = null;
      this.#startNext();
      job?.receive({ error: 'Cancelled. Change anything to continue.' });
    });
  }

  // `receive` gets the reply, unless another call comes first. Then `preview` gets it, if it is
  // no error, so that the page keeps moving while a slider is dragged.
  run(job, request, receive, preview = () => {}) {
    this.forget();
    this.#waiting = { job, request, receive, preview };
    if (!this.#running) this.#startNext();
  }

  forget() {
    this.#waiting = null;
    if (!this.#running || this.#timer) return;
    const { preview } = this.#running;
    this.#running.receive = (reply) => reply.error || preview(reply);
    this.#timer = setTimeout(() => {
      this.#endWorker();
      this.#startNext();
    }, PATIENCE_MS);
  }

  #endWorker() {
    this.#worker?.terminate();
    this.#worker = null;
  }

  #startNext() {
    clearTimeout(this.#timer);
    [this.#running, this.#waiting, this.#timer] = [this.#waiting, null, 0];
    this.#card.ariaBusy = String(Boolean(this.#running));
    if (!this.#running) return;
    this.#worker ??= this.#newWorker();
    this.#worker.postMessage({ job: this.#running.job, request: this.#running.request });
  }

  #newWorker() {
    const worker = new Worker(scriptAddress);
    const finish = (reply) => {
      if (worker !== this.#worker) return;
      const { receive } = this.#running;
      if (reply.crashed) this.#endWorker();
      this.#startNext();
      receive(reply);
    };
    worker.onmessage = ({ data }) => finish(data);
    worker.onerror = ({ message }) =>
      finish({ error: `the work failed: ${message}`, crashed: true });
    worker.postMessage(compiled);
    return worker;
  }
}
