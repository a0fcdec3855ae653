// A histogram at each kept step, side by side as a heat map.

import { axis, horizon, line, overTime, timeKey } from "../chart.js";
import { DENSITY_SHADES, densityKey } from "../colours.js";
import { DenseChart } from "../dense.js";

const COLUMNS = 400;
const DARKEST = 0.1; // the share in one bin

// The server sends the square root of each share, out of 255.
const PIXELS = Uint8ClampedArray.from(
  DENSITY_SHADES.flatMap((_, root) => [...DENSITY_SHADES[Math.min(Math.round(root / Math.sqrt(DARKEST)), 255)], 255]),
);
const PIXEL_OF = new Uint32Array(PIXELS.buffer);

export class Histogram {
  static howToRead = ({ of }) => `Darker is more of the ${of}.`;
  static legend = ({ of }) => densityKey(of, `${100 * DARKEST}% or more`);

  #sheet = new OffscreenCanvas(COLUMNS, 1);

  constructor(declared) {
    this.declared = declared;
    this.chart = new DenseChart(declared.title);
  }

  draw(scene, { shares }) {
    if (!shares) return;
    const layout = () => overTime(scene, axis(this.declared.x_label, { range: [...this.declared.x_range] }));
    this.chart.show(timeKey(scene), () => ({ data: [line([], [])], layout: layout() }));
    this.chart.pointAt(scene);
    this.chart.paint((context, width, height) => {
      context.imageSmoothingEnabled = false;
      context.drawImage(this.#picture(scene, shares), 0, 0, width, height);
    });
  }

  #picture(scene, histograms) {
    const { kept, latest } = scene.view;
    const [bins, end] = [histograms.length / kept.length, horizon(scene)];
    const image = new ImageData(COLUMNS, bins);
    const pixels = new Uint32Array(image.data.buffer);
    for (let column = 0, frame = 0; column < COLUMNS; column++) {
      const step = ((column + 0.5) / COLUMNS) * end;
      if (step > latest + 0.5) break;
      while (frame + 1 < kept.length && kept[frame + 1] - step < step - kept[frame]) frame++;
      for (let bin = 0; bin < bins; bin++)
        pixels[(bins - 1 - bin) * COLUMNS + column] = PIXEL_OF[histograms[frame * bins + bin]];
    }
    this.#sheet.height = bins;
    this.#sheet.getContext("2d").putImageData(image, 0, 0);
    return this.#sheet;
  }
}
