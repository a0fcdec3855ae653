// One setting: a choice, a number or a switch, with its line of help and room for a complaint.

import { el, setText } from "./dom.js";
import { readNumber } from "./numbers.js";

const LONGEST_SLIDER = 50;
const KEYS_AT_REST = 500; // milliseconds after which a slider's key presses are sent, as one change

export class Control {
  /** For each element: a function that makes it show the setting in force. */
  #showers = [];
  #field = null;
  #unanswered = 0;
  #timer = null;
  #problem = el("p.problem", { role: "alert" });
  #help = el("p.help");
  #waiting = el("p.waiting");

  /** What the elements are made from. All else is shown by `update`. */
  static shape = ({ key, entry, choice, low, high, cap, optional }) => [key, entry, !choice, low, high, cap, optional];

  /** `send(value)` resolves to a complaint, or to nothing if the value was taken. */
  constructor(spec, allSpecs, send) {
    const { key, entry } = spec;
    this.key = key;
    this.send = send;
    const parent = allSpecs.findLast((other) => other.group === spec.group && key.startsWith(`${other.key}.`));
    const name = key.slice(parent ? parent.key.length + 1 : 0).replace(/^processes\./, "").replaceAll(/[._]/g, " ");
    const field = entry && this.#entry(spec);
    const select = spec.choice && this.#select(spec);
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
    setText(this.#waiting, spec.waiting ?? "");
    this.#waiting.hidden = !spec.waiting;
  }

  complain(cause) {
    setText(this.#problem, cause ?? "");
    if (this.#field) this.#field.ariaInvalid = cause ? "true" : null;
  }

  /** Not while a newer value is on its way, or the reply to one key press would undo the next. */
  #showSetting() {
    if (this.#unanswered || this.#timer) return;
    this.complain(null);
    for (const show of this.#showers) show(this.spec);
  }

  /** A refused number that was typed stays to be corrected; anything else goes back to what is in force. */
  async #submit(value, { typed = false } = {}) {
    this.#unanswered++;
    const complaint = await this.send(value);
    this.#unanswered--;
    if (!complaint || !typed) this.#showSetting();
    this.complain(complaint);
  }

  #select({ key }) {
    const select = el("select", { id: `kind:${key}`, ariaLabel: `${key} kind` });
    select.onchange = () => this.#submit(select.value);
    this.#showers.push(({ choice, choices }) => {
      select.replaceChildren(...[...new Set([...choices, choice])].map((value) => el("option", { value }, value)));
      Object.assign(select, { value: choice, disabled: select.length < 2 });
    });
    return select;
  }

  #entry({ key, entry, low, optional }) {
    const id = `value:${key}`;
    if (entry === "fixed") {
      const output = el("output.help", { id, title: "Set this on the command line" });
      this.#showers.push(({ value }) => setText(output, value));
      return output;
    }
    if (entry === "switch") {
      const box = el("input", { id, type: "checkbox", onchange: () => this.#submit(box.checked) });
      this.#showers.push(({ value }) => (box.checked = value));
      return box;
    }
    const inputMode = low !== null && low >= 0 ? "decimal" : "text"; // a phone's decimal keys may have no minus
    const field = el("input", { id, type: "text", inputMode, autocomplete: "off", placeholder: optional ? "unset" : "" });
    field.onchange = () => {
      const { value, complaint } = readNumber(field.value, { whole: entry === "whole" });
      if (complaint) this.complain(complaint);
      else this.#submit(value, { typed: true });
    };
    this.#showers.push(({ value }) => (field.value = value ?? ""));
    return (this.#field = field);
  }

  #slider({ key, entry, low, high, cap, optional }) {
    const max = Math.min(high ?? Infinity, cap ?? Infinity);
    if (!this.#field || optional || low === null || max - low > LONGEST_SLIDER) return null;
    const step = entry === "whole" ? 1 : 0.01;
    const slider = el("input", { id: `slider:${key}`, type: "range", min: low, max, step, ariaLabel: `${key} slider` });
    const send = () => {
      clearTimeout(this.#timer);
      this.#timer = null;
      this.#submit(slider.valueAsNumber);
    };
    let byKey = false;
    // Listeners, since an `on…` handler that returns false cancels its event.
    slider.addEventListener("keydown", () => (byKey = true));
    slider.addEventListener("pointerdown", () => (byKey = false));
    slider.oninput = () => (this.#field.value = slider.value);
    slider.onchange = () => {
      if (!byKey) return send();
      clearTimeout(this.#timer);
      this.#timer = setTimeout(send, KEYS_AT_REST);
    };
    slider.onblur = () => this.#timer && send();
    this.#showers.push(({ value }) => (slider.value = value));
    return slider;
  }
}
