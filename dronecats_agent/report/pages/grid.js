// Steps through the episodes of a grid run. A cell is [row, column].

import { byId, setChildren, svg } from "../../web/dom.js";
import { frameImage } from "../../web/frames.js";

/**
 * @typedef {object} Turn
 * @property {number[]} agent
 * @property {number[][]} passed
 * @property {string} moves
 * @property {string} source
 * @property {string[] | null} offered
 * @property {string | null} reasoning
 * @property {string | null} reply
 * @property {(string | null)[]} frames
 *
 * @typedef {{ title: string, ending: string, cars: number[][], turns: Turn[] }} Episode
 */

/** @type {{ size: number, sight: number, movesATurn: number, episodes: Episode[] }} */
const { size, sight, movesATurn, episodes } = JSON.parse(byId("data").textContent);
/** @type {Record<string, string>} */
const ENDINGS = {
  goal: "It has reached the goal.",
  collision: "It has hit a car.",
  timed_out: "It has run out of turns.",
};
const chooser = byId("episode", HTMLSelectElement);
const slider = byId("time", HTMLInputElement);

/**
 * @param {number[]} cell
 * @param {string} kind
 */
function square([row, column], kind) {
  const place = { x: column + 0.08, y: row + 0.08, width: 0.84, height: 0.84, rx: 0.18 };
  return svg("rect", { ...place, class: kind });
}

/**
 * The agent is a disc, so that a car in the same cell shows round it.
 * @param {number[]} cell
 * @param {number} radius
 * @param {string} kind
 */
function disc([row, column], radius, kind) {
  return svg("circle", { cx: column + 0.5, cy: row + 0.5, r: radius, class: kind });
}

/**
 * @param {number[][]} cells
 * @param {string} kind
 */
function line(cells, kind) {
  const points = cells.map(([row, column]) => [column + 0.5, row + 0.5]).join(" ");
  return svg("polyline", { points, class: kind });
}

function show() {
  const { cars, turns, ending } = episodes[chooser.selectedIndex];
  const way = [turns[0].agent, ...turns.flatMap((turn) => turn.passed)];
  slider.max = String(way.length - 1);
  const time = slider.valueAsNumber;
  const turnIndex = Math.min(Math.floor(time / movesATurn), turns.length - 1);
  const turn = turns[turnIndex];
  const hasEnded = time === way.length - 1;
  const hasCollided = hasEnded && ending === "collision";
  const [row, column] = way[time];
  const side = 2 * sight + 1;
  const rules = Array.from({ length: size }, (_, k) => `M${k} 0V${size}M0 ${k}H${size}`);
  /** Cars rise one row at each step, and wrap round. */
  const rowNow = (/** @type {number} */ first) => (((first - time) % size) + size) % size;
  setChildren(byId("board", SVGSVGElement), [
    svg("rect", { width: size, height: size, class: "unseen" }),
    svg("rect", { x: column - sight, y: row - sight, width: side, height: side, class: "seen" }),
    svg("path", { d: rules.join(""), class: "rules" }),
    square([size - 1, size - 1], "goal"),
    ...cars.map((car) => square([rowNow(car[0]), car[1]], "car")),
    line(way.slice(0, time + 1), "way behind"),
    line(way.slice(time, movesATurn * (turnIndex + 1) + 1), "way ahead"),
    disc(way[time], hasCollided ? 0.24 : 0.42, "agent"),
    hasCollided && disc(way[time], 1.5, "collision"),
  ]);
  const title = `Turn ${turnIndex + 1} of ${turns.length}: ${turn.moves} (${turn.source})`;
  byId("turn").textContent = title;
  byId("ending").textContent = hasEnded ? ENDINGS[ending] : "";
  byId("offered").textContent = turn.offered && `Offered: ${turn.offered.join(", ") || "nothing"}`;
  byId("reply").textContent = [turn.reasoning, turn.reply].filter(Boolean).join("\n\n");
  setChildren(
    byId("frames"),
    turn.frames.map((url) => frameImage(url, "What the model saw")),
  );
}

chooser.append(...episodes.map(({ title }) => new Option(title)));
chooser.addEventListener("change", () => {
  slider.value = "0";
  show();
});
slider.addEventListener("input", show);
show();
