"use strict";

const NAME = /[%@$](?:"[^"]*"|[\w.$]+)|\bb\d+\b/g;
const HUES = [50, 195, 320, 15, 265];

const histories = [...document.querySelectorAll("main")];
const chooser = document.querySelector("select");
const marks = document.head.appendChild(document.createElement("style"));
/** @type {Map<string, number>} The hue of each name that is being followed. */
const followed = new Map();

/**
 * A line without the numbers of its values, which shift whenever a pass adds or deletes one.
 * @param {string} line
 */
function shape(line) {
  return line.replace(/%\d+/g, "%");
}

/**
 * Which lines are new. If nearly all are, the code has changed its form, and marks would say nothing.
 * @param {string[]} before
 * @param {string[]} after
 */
function findNew(before, after) {
  /** @type {Map<string, number>} */
  const unmatched = new Map();
  for (const line of before.map(shape)) unmatched.set(line, (unmatched.get(line) ?? 0) + 1);
  const isNew = after.map(shape).map((line) => {
    const count = unmatched.get(line) ?? 0;
    unmatched.set(line, count - 1);
    return count <= 0;
  });
  return isNew.filter(Boolean).length > 0.85 * after.length ? [] : isNew;
}

/**
 * @param {string} line
 * @param {boolean} isNew
 */
function row(line, isNew) {
  const element = document.createElement(isNew ? "ins" : "span");
  let end = 0;
  for (const match of line.matchAll(NAME)) {
    const name = document.createElement("span");
    name.textContent = name.dataset.name = match[0];
    name.onclick = () => follow(match[0]);
    element.append(line.slice(end, match.index), name);
    end = match.index + match[0].length;
  }
  element.append(line.slice(end));
  return element;
}

/** @param {string} name */
function follow(name) {
  const free = HUES.find((hue) => ![...followed.values()].includes(hue)) ?? HUES[0];
  if (!followed.delete(name)) followed.set(name, free);
  marks.textContent = [...followed]
    .map(([each, hue]) => `[data-name="${CSS.escape(each)}"] { background: hsl(${hue} 90% 55% / 0.5) }`)
    .join("\n");
}

/**
 * Sets up a function's columns, and gives for each the means to open or close it.
 * @param {HTMLElement} history
 */
function setUp(history) {
  const dumps = [...history.querySelectorAll("pre")];
  const buttons = history.querySelectorAll("button");
  const lines = dumps.map((dump) => (dump.textContent ?? "").trimEnd().split("\n"));
  return dumps.map((dump, index) => {
    /** @param {boolean} open */
    const setOpen = (open) => {
      // A dump is split into lines and names only when it is first shown.
      if (open && dump.children.length === 0) {
        const isNew = findNew(lines[Math.max(index - 1, 0)], lines[index]);
        dump.replaceChildren();
        lines[index].forEach((line, at) => dump.append(row(line, isNew[at])));
      }
      dump.parentElement?.classList.toggle("closed", !open);
      buttons[index].ariaExpanded = String(open);
    };
    setOpen(index === 0 || index === dumps.length - 1);
    buttons[index].onclick = () => setOpen(buttons[index].ariaExpanded !== "true");
    return setOpen;
  });
}

function showChosen() {
  histories.forEach((history, index) => (history.hidden = index !== chooser?.selectedIndex));
}

const columns = histories.map(setUp);
showChosen();
chooser?.addEventListener("change", showChosen);
for (const button of document.querySelectorAll("header button")) {
  const open = button.id === "open-all";
  button.addEventListener("click", () => columns[chooser?.selectedIndex ?? 0]?.forEach((setOpen) => setOpen(open)));
}
