// The side panel: which arms run, and the controls of one of them.

import { Control } from "./control.js";
import { LETTERS, byId, el } from "./dom.js";

const HEADINGS = {
  recommender: ["The platform", "A change applies from the next step."],
  response: ["How users react", "A change applies from the next step."],
  users: ["The world", "Shared by the arms. After step 0, a change needs a reset."],
};

export class Settings {
  #slot = 0;
  #controls = new Map();

  constructor(session) {
    this.session = session;
    for (const slot of [0, 1]) {
      byId(`arm-${slot}`).onchange = ({ target }) => this.choose(slot, target.value || null);
    }
  }

  async choose(slot, name) {
    this.#slot = slot;
    await this.session.command({ do: "choose", arm: slot, name });
    this.draw();
  }

  toggleComparison() {
    const { arms, armNames } = this.session.setup;
    this.choose(1, arms.length > 1 ? null : armNames[1].find((name) => name !== arms[0].name));
  }

  /** Shows a step's failure beside the control that caused it, if there is one. */
  complain({ key, cause, arm }) {
    if (!key || key === "seed" || !this.session.view) return;
    this.#slot = arm;
    this.draw();
    [...this.#controls.values()].find((control) => control.key === key)?.complain(cause);
  }

  draw() {
    const { arms, armNames, scenario } = this.session.setup;
    this.#slot = Math.min(this.#slot, arms.length - 1);
    armNames.forEach((names, slot) => {
      const options = names.map((name) => el("option", { value: name }, name === "default" ? scenario : name));
      byId(`arm-${slot}`).replaceChildren(...(slot ? [el("option", { value: "" }, "Compare with…")] : []), ...options);
      byId(`arm-${slot}`).value = arms[slot]?.name ?? "";
    });
    if (arms.length > 1) byId("arm-1").firstChild.textContent = "No second arm";
    byId("arm-tabs").replaceChildren(...(arms.length > 1 ? [0, 1] : []).map((slot) => this.#tab(slot)));
    this.#drawControls(arms[this.#slot].controls.filter(({ key }) => key !== "seed"));
  }

  #tab(slot) {
    const onclick = () => {
      this.#slot = slot;
      this.draw();
    };
    return el("button", { onclick, ariaPressed: String(slot === this.#slot) }, `Settings of ${LETTERS[slot]}`);
  }

  /** A control that keeps its shape keeps its elements, and so the focus and whatever is being typed. */
  #drawControls(specs) {
    const old = this.#controls;
    this.#controls = new Map();
    for (const spec of specs) {
      const shape = JSON.stringify([this.#slot, spec.key, spec.entry, spec.choices, spec.low, spec.high]);
      const control = old.get(shape) ?? new Control(spec, specs, (value) => this.#set(spec.key, value));
      this.#controls.set(shape, control);
      control.update(spec);
    }
    if (String([...old.keys()]) === String([...this.#controls.keys()])) return;
    const focused = document.activeElement;
    const unused = new Map(Object.entries(HEADINGS));
    const rows = [...this.#controls.values()].flatMap(({ key, element }) => {
      const section = key.split(".")[0];
      const heading = unused.get(section);
      unused.delete(section);
      return heading ? [el("h2", heading[0], el("small", heading[1])), element] : [element];
    });
    byId("controls").replaceChildren(...rows);
    byId(focused.id)?.focus({ preventScroll: true });
  }

  async #set(key, value) {
    const { error } = await this.session.command({ do: "set", arm: this.#slot, key, value }, { quiet: true });
    return error && (error.key && error.key !== key ? `${error.key}: ${error.cause}` : error.cause);
  }
}
