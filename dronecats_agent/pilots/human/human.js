// Flying by hand: show each question, and send the actions that the person chooses.

/** @import { Action, Drone } from "./drone.js" */
import { byId, setChildren, setText } from "../../web/dom.js";
import { NoAnswer, Refusal, call, sleep } from "../../web/server.js";
import { DronePanel } from "./drone.js";

/**
 * @typedef {object} Question
 * @property {number} number
 * @property {number} flight
 * @property {string | null} seat Under a commander, the drone whose pilot is asked.
 * @property {string} instruction
 * @property {{ system: string, user: string }} prompt
 * @property {number[]} size_px
 * @property {boolean} can_think
 * @property {Drone[]} drones
 */

/** @type {Action} */
const HOVER = { action: "rotate", angle_deg: 0 };
// After an answer the page takes no other for this long, so that a double click is one step. A new
// flight waits longer, so that one click too many does not go to it.
const PAUSE_MS = 300;
const NEW_FLIGHT_PAUSE_MS = 1200;
const OVER = "The run is over. The terminal has the score, or says how to resume.";

const cockpit = byId("cockpit", HTMLFieldSetElement);
const depth = byId("depth", HTMLInputElement);
const angle = byId("angle", HTMLInputElement);
/** @type {Question | null} */
let question = null;
/** @type {DronePanel[]} */
let panels = [];
let current = 0; // the drone that the keys go to
let pause = Promise.resolve();

/** @param {Question} next */
async function show(next) {
  cockpit.disabled = true;
  const isNewFlight = question !== null && next.flight !== question.flight;
  if (isNewFlight) {
    setText(byId("status"), "That flight has ended. The next one begins…");
    await sleep(NEW_FLIGHT_PAUSE_MS);
  }
  const isFleet = next.drones.length > 1;
  const made = next.drones.map(
    (drone, index) =>
      new DronePanel(drone, next.size_px, isFleet, {
        pointed: (point) => go(index, point),
        chosen: () => choose(index),
      }),
  );
  await Promise.all([pause, ...made.map((panel) => panel.image.decode())]);
  question = next;
  panels = made;
  const seat = next.seat ? ` You are the pilot of ${next.seat}, under a commander.` : "";
  setText(byId("status"), `${isNewFlight ? "A new flight. " : ""}Your turn.${seat}`);
  setText(byId("instruction"), next.instruction);
  setText(byId("user"), next.prompt.user);
  setText(byId("system"), next.prompt.system);
  byId("drones").style.setProperty("--width", `${next.size_px[0]}px`);
  byId("drones").style.setProperty("--shape", String(next.size_px[0] / next.size_px[1]));
  setChildren(
    byId("drones"),
    panels.map((panel) => panel.element),
  );
  byId("think").hidden = !next.can_think;
  byId("send").hidden = byId("fleet-help").hidden = !isFleet;
  byId("flight").hidden = false;
  choose(0);
  cockpit.disabled = false;
}

/** @param {number} index */
function choose(index) {
  current = index;
  panels.forEach((panel, other) => (panel.element.ariaCurrent = String(other === index)));
}

/**
 * Give a drone its action. A drone that flies alone carries it out at once.
 * @param {number} index
 * @param {Action} action
 */
function act(index, action) {
  if (cockpit.disabled) return;
  panels[index].setAction(action);
  if (panels.length === 1) send();
  else choose((index + 1) % panels.length);
}

/**
 * @param {number} index
 * @param {number[]} point
 */
function go(index, point) {
  if (depth.reportValidity()) act(index, { action: "go", point, depth_m: depth.valueAsNumber });
}

/** @param {1 | -1} side Right is 1. */
function turn(side) {
  if (!angle.reportValidity()) return;
  act(current, { action: "rotate", angle_deg: side * angle.valueAsNumber });
}

async function send() {
  if (cockpit.disabled || !question) return;
  cockpit.disabled = true;
  pause = sleep(PAUSE_MS);
  setText(byId("status"), "Flying…");
  const actions = panels.map((panel) => panel.action ?? HOVER);
  try {
    await call("answer", { question: question.number, actions });
  } catch (error) {
    setText(byId("status"), error instanceof Refusal ? error.message : OVER);
  }
}

byId("left").addEventListener("click", () => turn(-1));
byId("right").addEventListener("click", () => turn(1));
byId("think").addEventListener("click", () => act(current, { action: "think" }));
byId("finished").addEventListener("click", () => act(current, { action: "finished" }));
byId("send").addEventListener("click", send);
byId("zoom").addEventListener("click", () => {
  byId("zoom").ariaPressed = String(byId("flight").classList.toggle("full-size"));
});
byId("amounts").addEventListener("submit", (event) => event.preventDefault());

/** @type {Record<string, string>} */
const BUTTON_OF_KEY = {
  arrowleft: "left",
  arrowright: "right",
  t: "think",
  f: "finished",
  enter: "send",
  z: "zoom",
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (event.target instanceof HTMLInputElement) {
    if (key === "enter") event.target.blur();
    return;
  }
  if (Number(key) - 1 in panels) return choose(Number(key) - 1);
  if (!(key in BUTTON_OF_KEY) || byId(BUTTON_OF_KEY[key]).hidden) return;
  event.preventDefault();
  // A key that is held down would answer pictures that the person has not seen.
  if (!event.repeat) byId(BUTTON_OF_KEY[key]).click();
});

try {
  for (let seen = 0, isOver = false; !isOver;) {
    const news = await call(`question-after/${seen}`);
    isOver = news.is_over;
    if (news.question) {
      seen = news.question.number;
      await show(news.question);
    }
  }
} catch (error) {
  if (!(error instanceof NoAnswer)) throw error;
}
byId("flight").hidden = true;
setText(byId("status"), "");
setText(byId("instruction"), OVER);
