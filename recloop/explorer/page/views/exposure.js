// Lorenz curves of how often items are shown and rated.

import { Chart, axis, line } from "../chart.js";
import { GREY, INK, lineKey } from "../colours.js";

const CURVES = {
  start: { text: "Ratings at the start", color: INK, dash: "dash", width: 1.5 },
  rated: { text: "Ratings now", color: "#2166ac", dash: "solid", width: 2.5 },
  recommended: { text: "Times recommended", color: "#d98200", dash: "solid", width: 2.5 },
};

const shareAxis = (title) => axis(title, { range: [0, 1.04], tickformat: ".0%", dtick: 0.25 });

export class Exposure {
  static title = "Item exposure";
  static applies = ({ has }) => has.tastes;
  static caption = () =>
    "Lorenz curves: the further one sags below the diagonal, the more a few items take all the attention.";

  static legend = () => [
    lineKey("All items equal", GREY, "dotted"),
    ...Object.values(CURVES).map(({ text, color, dash }) => lineKey(text, color, dash === "dash" ? "dashed" : dash)),
  ];

  chart = new Chart();
  element = this.chart.element;

  draw({ view, now }) {
    this.chart.show(`${view.run} ${view.step}`, () => {
      const curves = Object.entries(CURVES).flatMap(([name, { text, ...style }]) => {
        const y = now.lorenz[name];
        return y
          ? [
              line(
                y.map((_, n) => n / (y.length - 1)),
                y,
                style,
              ),
            ]
          : [];
      });
      return {
        data: [line([0, 1], [0, 1], { color: GREY, width: 1.5, dash: "dot" }), ...curves],
        layout: {
          xaxis: shareAxis("Share of items, least popular first"),
          yaxis: shareAxis("Their share of the total"),
        },
      };
    });
  }
}
