// Building the page. Strings always become text nodes, so an id or a label can never become markup.

export const byId = (id) => document.getElementById(id);

/** `el("p.help", { title: "…" }, child, "text")`; the properties may be left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** Leaves the page alone if the text is the same, which spares it a layout. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const LETTERS = ["A", "B"];

export function armName(arm, slot) {
  const name = arm.name.includes(arm.recommender) ? arm.name : `${arm.name} (${arm.recommender})`;
  const shown = arm.name === "default" ? arm.recommender : name;
  return [el(`span.badge.arm-${slot}`, LETTERS[slot]), el("span", { title: shown }, shown)];
}

export const whole = (number) => number.toLocaleString("en");
export const percent = (share) => `${Math.round(100 * share)}%`;

export function decimal(number, digits = 3) {
  if (number === null || Number.isNaN(number)) return "–";
  const text = Math.abs(number).toFixed(digits);
  return number < 0 && Number(text) ? `−${text}` : text;
}

export const signed = (number, digits = 3) => decimal(number, digits).replace(/^(?=.*[1-9])(?=\d)/, "+");

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  el("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
