// The inspector: one user in each arm, with their path so far. story.js has the words.

import { Chart, axis, line, opinionAxis, overTime, timeKey } from "../chart.js";
import { GREY, INK, OPINION_SHADES, dotKey, lineKey, shadeOf } from "../colours.js";
import { armName, el, setText } from "../dom.js";
import { details, summary } from "./story.js";

export class Person {
  #title = el("h2");

  constructor(element, arms, { inspect, inspectAnyone }) {
    this.element = element;
    this.sections = arms.map((arm) => new Section(arm, arms.length > 1));
    const buttons = [
      el("button", { onclick: inspectAnyone, title: "U" }, "Someone else"),
      el("button", { onclick: () => inspect(null), title: "Esc" }, "Close"),
    ];
    element.replaceChildren(
      el("div.card-head", this.#title, buttons),
      ...this.sections.map((section) => section.element),
    );
  }

  draw(scene) {
    const anyone = scene.view.arms.find((arm) => arm.person)?.person;
    this.element.hidden = !anyone;
    if (!anyone) return;
    setText(this.#title, `User ${anyone.id}${anyone.group === null ? "" : ` (${anyone.group})`}`);
    this.sections.forEach((section, slot) => section.draw(scene, slot));
  }
}

class Section {
  chart = new Chart();
  #name = el("div.arm-name");
  #summary = el("p");
  #details = el("div");

  constructor({ has }, named) {
    this.#name.hidden = !named;
    const legend = has.opinions
      ? [
          lineKey("Opinion", INK),
          lineKey("Prejudice", GREY, "dotted"),
          dotKey("Stance shown, clicked", GREY),
          dotKey("not clicked", GREY, false),
        ]
      : [];
    this.element = el(
      "section",
      this.#name,
      this.#summary,
      this.chart.element,
      el("div.legend", legend),
      this.#details,
    );
  }

  draw(whole, slot) {
    const { view, setup } = whole;
    const [arm, { person }] = [setup.arms[slot], view.arms[slot]];
    this.element.hidden = !person;
    if (!person) return;
    const scene = { ...whole, changes: whole.changes.filter((change) => change.slot === slot) };
    this.#name.replaceChildren(...armName(arm, slot));
    setText(this.#summary, summary(person, arm.has, view.step));
    this.#details.replaceChildren(...details(person, arm.has, view.step));
    this.chart.pointAt(scene);
    this.chart.show(`${view.run} ${view.latest} ${person.id} ${timeKey(scene)}`, () =>
      arm.has.opinions ? opinionPath(scene, person) : clickPath(scene, person),
    );
  }
}

function opinionPath(scene, { path, prejudice }) {
  const { kept, latest } = scene.view;
  const colours = Array.from(path.stance, (stance) => OPINION_SHADES[shadeOf(stance || 0)]);
  const symbol = Array.from(path.clicked, (share) => (share > 0 ? "circle" : "circle-open"));
  return {
    data: [
      line([0, latest], [prejudice, prejudice], { color: GREY, width: 1.5, dash: "dot" }),
      {
        x: kept,
        y: path.stance,
        mode: "markers",
        cliponaxis: false,
        marker: { color: colours, symbol, size: latest > 60 ? 4 : 6 },
      },
      line(kept, path.opinion, { color: INK, width: 2 }),
    ],
    layout: overTime(scene, { ...opinionAxis("Opinion, stance"), range: [-1.12, 1.12] }),
  };
}

function clickPath(scene, { path }) {
  return {
    data: [
      { ...line(scene.view.kept, path.clicked, { color: INK, width: 2 }), mode: "lines+markers", cliponaxis: false },
    ],
    layout: overTime(scene, axis("Share clicked", { range: [-0.06, 1.06], tickformat: ".0%", dtick: 0.5 })),
  };
}
