// What the page knows of its run, and the requests that change it.

import { Connection } from "./connection.js";

export class Session extends EventTarget {
  setup = null;
  view = null;
  /** The step being looked at, or null for the latest. */
  at = null;
  /** The row of the user being inspected. */
  user = null;
  connection = new Connection((message) => this.#tell("lost", message));
  #looking = false;
  #failed = null;

  on(name, listener) {
    this.addEventListener(name, ({ detail }) => listener(detail));
  }

  /** Resolves to the reply. An error is announced, unless the caller will show it beside a control. */
  async command(request, { quiet = false } = {}) {
    if (!["scenario", "metrics"].includes(request.do)) this.at = null;
    // Play must not wipe out a message about something else before it can be read.
    if (request.do !== "advance" || this.#failed === "advance") this.#tell("problem", (this.#failed = null));
    const reply = await this.#ask(request);
    if (reply.error && !quiet) {
      this.#failed = request.do;
      this.#tell("problem", reply.error);
    }
    return reply;
  }

  lookAt(step) {
    this.at = step === null || step >= this.view.latest ? null : step;
    this.#look();
  }

  inspect(user) {
    this.user = user;
    this.#look();
  }

  /** One at a time, so that a dragged slider cannot queue them up. */
  async #look() {
    if (this.#looking) return;
    this.#looking = true;
    await this.#ask({ do: "look" });
    this.#looking = false;
    if (this.#outdated) this.#look();
  }

  get #outdated() {
    return this.view && (this.view.asked.step !== this.at || this.view.asked.user !== this.user);
  }

  async #ask(request) {
    const asked = { step: this.at, user: this.user };
    const reply = await this.connection.ask({ ...request, ...asked });
    if (reply.setup) this.setup = reply.setup;
    // A look can overtake the reply that announces a new run.
    const current = reply.view && reply.view.run === this.setup.run;
    if (current) this.view = { ...reply.view, asked };
    if (reply.setup) this.#tell("setup", this.setup);
    if (current) this.#tell("view", this.view);
    if (this.#outdated) this.#look();
    return reply;
  }

  #tell(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
