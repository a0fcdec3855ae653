// The side panel: which arms run, and the controls of one of them.

import { Control } from "./control.js";
import { LETTERS, armLabel, byId, el, fillMenu, setText } from "./dom.js";

const NO_ARM = "";
const AT_ONCE = "A change applies from the next step.";
const HEADINGS = {
  processes: ["Your own processes", AT_ONCE],
  platform: ["The platform", AT_ONCE],
  users: ["How users react", AT_ONCE],
  turnover: ["What comes and goes", AT_ONCE],
  world: ["The world", "Shared by the arms. After step 0, a change needs a reset."],
};

export class Settings {
  #slot = 0;
  #controls = new Map();

  constructor(session) {
    this.session = session;
    for (const slot of [0, 1]) {
      byId(`arm-${slot}`).onchange = ({ target }) => this.choose(slot, target.value || null);
    }
    byId("arm-tabs").append(this.#tab(0), this.#tab(1));
  }

  async choose(slot, name) {
    this.#slot = slot;
    await this.session.command({ do: "choose", arm: slot, name });
    this.draw();
  }

  toggleComparison() {
    const { arms, armNames } = this.session.setup;
    this.choose(1, arms.length > 1 ? null : armNames[1].find((name) => name !== arms[0].chosen));
  }

  /** Shows a step's failure beside the control that caused it, if there is one. */
  complain({ key, cause, arm }) {
    if (!key || key === "seed" || !this.session.live) return;
    this.#slot = arm;
    this.draw();
    [...this.#controls.values()].find((control) => control.key === key)?.complain(cause);
  }

  draw() {
    const { arms, armNames, scenario } = this.session.setup;
    const latest = this.session.view?.latest ?? 0;
    this.#slot = Math.min(this.#slot, arms.length - 1);
    armNames.forEach((names, slot) => {
      const options = names.map((name) => ({ value: name, text: name === "default" ? scenario : name }));
      if (slot && arms[slot]) options.push({ value: NO_ARM, text: "No second arm" });
      fillMenu(byId(`arm-${slot}`), arms[slot] ? armLabel(arms, slot, latest) : "Compare with…", options);
    });
    const unseen = armNames[0].filter((name) => arms.every((arm) => arm.chosen !== name));
    setText(byId("other-arms"), unseen.length ? `Also in these menus: ${unseen.join(", ")}.` : "");
    byId("arm-tabs").hidden = arms.length < 2;
    [...byId("arm-tabs").children].forEach((tab, slot) => (tab.ariaPressed = String(slot === this.#slot)));
    this.#drawControls(arms[this.#slot].controls.filter(({ key }) => key !== "seed"));
  }

  #tab(slot) {
    const onclick = () => {
      this.#slot = slot;
      this.draw();
    };
    return el(`button.arm-${slot}`, { onclick }, `Settings of ${LETTERS[slot]}`);
  }

  /** A control that keeps its shape keeps its elements, and so the focus and whatever is being typed. */
  #drawControls(specs) {
    const [old, slot] = [this.#controls, this.#slot];
    this.#controls = new Map();
    for (const spec of specs) {
      const shape = JSON.stringify([slot, Control.shape(spec)]);
      const control = old.get(shape) ?? new Control(spec, specs, (value) => this.#set(slot, spec.key, value));
      this.#controls.set(shape, control);
      control.update(spec);
    }
    if (String([...old.keys()]) === String([...this.#controls.keys()])) return;
    const focused = document.activeElement;
    const unused = new Map(Object.entries(HEADINGS));
    const rows = [...this.#controls.values()].flatMap(({ spec, element }) => {
      const heading = unused.get(spec.group);
      unused.delete(spec.group);
      return heading ? [el("h2", heading[0], el("small", heading[1])), element] : [element];
    });
    byId("controls").replaceChildren(...rows);
    byId(focused.id)?.focus({ preventScroll: true });
  }

  async #set(arm, key, value) {
    const { error } = await this.session.command({ do: "set", arm, key, value }, { quiet: true });
    return error && (error.key && error.key !== key ? `${error.key}: ${error.cause}` : error.cause);
  }
}
