// One setting: a choice, a number or a switch, with its line of help and room for a complaint.

import { el, setText } from "./dom.js";

const LONGEST_SLIDER = 50;

export class Control {
  #inputs = [];
  #problem = el("p.problem", { role: "alert" });
  #help = el("p.help");
  #waiting = el("p.waiting", "Needs a reset (R) to apply.");

  /** `send(value)` resolves to a complaint, or to nothing if the value was taken. */
  constructor(spec, allSpecs, send) {
    const { key, entry, choices } = spec;
    this.key = key;
    this.send = send;
    const parent = allSpecs.findLast((other) => key.startsWith(`${other.key}.`));
    const name = key.slice(parent ? parent.key.length + 1 : 0).replaceAll(/[._]/g, " ");
    const field = entry && this.#field(spec);
    const select = spec.choice !== null && this.#select(spec, choices.length ? choices : [spec.choice]);
    const slider = this.#slider(spec);
    const label = el("label", { htmlFor: (field || select).id, title: key }, name);
    this.element = el(
      parent ? "div.control.nested" : "div.control",
      el("div.row", label, select || (!slider && field)),
      (slider || (select && field)) && el("div.row", slider, field),
      this.#problem,
      this.#waiting,
      this.#help,
    );
    this.element.dataset.key = key;
  }

  update(spec) {
    const changed = JSON.stringify(spec) !== JSON.stringify(this.spec);
    this.spec = spec;
    if (changed || this.#problem.textContent) this.#showSetting();
    setText(this.#help, spec.help);
    this.#waiting.hidden = !spec.waiting;
  }

  complain(cause) {
    setText(this.#problem, cause ?? "");
    for (const input of this.#inputs) input.ariaInvalid = cause && input.type === "number" ? "true" : null;
  }

  #showSetting() {
    this.complain(null);
    for (const input of this.#inputs) {
      if (input.type === "checkbox") input.checked = this.spec.value;
      else input.value = input.tagName === "SELECT" ? this.spec.choice : (this.spec.value ?? "");
    }
  }

  #wired(input, read) {
    input.onchange = async () => {
      const complaint = await this.send(read());
      // A refused number stays to be corrected; anything else goes back to what is in force.
      if (!complaint || input.type !== "number") this.#showSetting();
      this.complain(complaint);
    };
    this.#inputs.push(input);
    return input;
  }

  #select({ key, choice }, choices) {
    const options = [...new Set([...choices, choice])].map((value) => el("option", { value }, value));
    const select = el("select", { id: `kind:${key}`, ariaLabel: `${key} kind`, disabled: options.length < 2 }, options);
    return this.#wired(select, () => select.value);
  }

  #field({ key, entry, value, optional }) {
    const id = `value:${key}`;
    if (entry === "fixed") return el("output.help", { id, title: "Set this on the command line" }, value);
    if (entry === "switch") {
      const box = el("input", { id, type: "checkbox" });
      return this.#wired(box, () => box.checked);
    }
    const field = el("input", { id, type: "number", step: entry === "whole" ? 1 : "any" });
    field.placeholder = optional ? "unset" : "";
    return this.#wired(field, () => (field.validity.badInput ? "?" : field.value ? field.valueAsNumber : null));
  }

  #slider({ key, entry, low, high, cap, optional }) {
    const max = Math.min(high ?? Infinity, cap ?? Infinity);
    if (!["number", "whole"].includes(entry) || optional || low === null || max - low > LONGEST_SLIDER) return null;
    const step = entry === "whole" ? 1 : 0.01;
    const slider = el("input", { id: `slider:${key}`, type: "range", min: low, max, step, ariaLabel: `${key} slider` });
    const [field] = this.#inputs;
    slider.oninput = () => (field.value = slider.value);
    return this.#wired(slider, () => slider.valueAsNumber);
  }
}
