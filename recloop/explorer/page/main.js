// Wires the session to the header, the settings and the views, and runs the animation loop.

import { Board } from "./board.js";
import { drawWaitingCharts } from "./chart.js";
import { byId, download, el, setText } from "./dom.js";
import { Player } from "./player.js";
import { Session } from "./session.js";
import { Settings } from "./settings.js";

const session = new Session();
const player = new Player(session);
const settings = new Settings(session);
const board = new Board(session);
let drawn = null;

function notify(text) {
  byId("notice").hidden = !text;
  setText(byId("notice"), text ?? "");
}

function drawHeader({ scenarios, scenario, arms }) {
  const options = scenarios.map(({ name, title, closed }) => {
    const text = closed ? `${name} (needs files: recloop serve ${name})` : [name, title].filter(Boolean).join(": ");
    return el("option", { value: name, disabled: closed, selected: name === scenario }, text);
  });
  byId("scenario").replaceChildren(...options);
  byId("seed").value = arms[0]?.controls.find(({ key }) => key === "seed").value ?? "";
  byId("seed").ariaInvalid = null;
}

async function open(name) {
  player.play(false);
  session.user = null;
  await session.command({ do: "open", name });
  drawHeader(session.setup);
}

async function reseed(value) {
  const { error, view } = await session.command({ do: "set", key: "seed", value });
  if (error) byId("seed").ariaInvalid = "true";
  else if (view.latest) session.command({ do: "reset" });
}

async function save(what, suffix) {
  const { file } = await session.command({ do: what });
  if (file) download(`${session.setup.scenario}-${suffix}`, file);
}

byId("scenario").onchange = ({ target }) => open(target.value);
byId("seed").onchange = ({ target }) => reseed(target.valueAsNumber);
byId("export-scenario").onclick = () => save("scenario", "explored.toml");
byId("export-metrics").onclick = () => save("metrics", "metrics.csv");

const KEYS = {
  " ": () => player.play(!player.playing),
  arrowright: () => player.step(),
  arrowleft: () => player.back(),
  home: () => player.goTo(0),
  end: () => player.goTo(null),
  "+": () => player.changeSpeed(1),
  "=": () => player.changeSpeed(1),
  "-": () => player.changeSpeed(-1),
  r: () => player.reset(),
  n: () => reseed(byId("seed").valueAsNumber + 1),
  c: () => settings.toggleComparison(),
  u: () => board.inspectAnyone(),
  escape: () => session.inspect(null),
};

/** Whether the focused element has its own use for this key. */
function uses(target, key) {
  if (target.matches("select")) return true;
  if (target.matches("[type=number]")) return key !== "r";
  if (target.matches("aside [type=range]")) return key.length > 1;
  return key === " " && target.matches("button, [type=checkbox]");
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (!KEYS[key] || !session.view || event.ctrlKey || event.metaKey || event.altKey || uses(event.target, key)) return;
  if (key !== "escape") event.preventDefault();
  // A held key must not queue up more slow steps than anyone wants to wait for.
  if (!event.repeat || !session.connection.oldest) KEYS[key]();
});
// After the mouse has used a button or a menu, the keys should belong to the run again.
let byMouse = false;
addEventListener("pointerdown", () => (byMouse = true));
addEventListener("keydown", () => (byMouse = false));
addEventListener("click", ({ target }) => byMouse && target.closest("button")?.blur());
addEventListener("change", ({ target }) => byMouse && target.matches("select") && target.blur());

session.on("setup", (setup) => {
  drawHeader(setup);
  if (!setup.arms.length) return;
  settings.draw();
  board.prepare(setup);
});
session.on("problem", (error) => {
  notify(error && [error.key, error.cause].filter(Boolean).join(": "));
  if (error) settings.complain(error);
});
session.on("lost", (message) => {
  player.play(false);
  notify(message);
  document.body.classList.add("lost");
  for (const part of document.querySelectorAll(".bar, #settings, main, #person")) part.inert = true;
  session.view = null;
});

function animate(now) {
  requestAnimationFrame(animate);
  player.tick(now);
  if (session.view && session.view !== drawn) {
    drawn = session.view;
    player.draw(drawn);
    board.draw(drawn);
  }
  drawWaitingCharts(player.playing);
}
requestAnimationFrame(animate);

await open(null);
player.play(session.setup.autoplay && !matchMedia("(prefers-reduced-motion: reduce)").matches);
