// What one drone saw at its latest step, and what it did about it.

/** @import { Move, Step } from "./data.js" */
import { html, setChildren, setText, svg } from "../../../web/dom.js";
import { FrameArea } from "../../../web/frames.js";

/** @param {Move} move */
function actionInWords({ kind, words, truth, proposed }) {
  const action = proposed ? `Flown: ${words}` : words;
  if (kind !== "finished" || !truth) return action;
  return `${action}: ${truth.qualifies ? "qualifies" : "does not qualify"}`;
}

/** @param {Move} move */
function details({ proposed, assists, order, truth }) {
  const depth = truth?.box ? `true depth ${truth.depth_m} m` : "target not in view";
  return [
    proposed && html("span", { class: "proposed" }, `◇ Proposed: ${proposed.words}`),
    ...assists.map((note) => html("span", {}, `Assist ${note}`)),
    order && html("span", { class: "order" }, `Order: ${order}`),
    truth && html("span", { class: "faint" }, `Ground truth: ${depth}; ${truth.distance_m} m away`),
  ];
}

export class DroneView {
  #marks = svg("g");
  #time = html("span", { class: "frame-time" });
  #missing = html("p", { class: "missing-frame" });
  #caption = html("figcaption");
  /** @type {string | undefined} */
  #shown; // which step that is

  /**
   * @param {string} drone
   * @param {string | null} colour Of its name. A drone that flies alone is not named.
   * @param {number[]} sizePx
   * @param {(url: string | null) => string} whyMissing
   */
  constructor(drone, colour, sizePx, whyMissing) {
    this.drone = drone;
    this.name = colour && html("span", { style: `color: ${colour}` }, `${drone} `);
    this.whyMissing = whyMissing;
    this.area = new FrameArea(sizePx);
    this.image = this.area.image();
    this.image.addEventListener("error", () => {
      const url = this.image.getAttribute("href");
      if (url) this.#sayInPlaceOfFrame(whyMissing(url));
    });
    const picture = svg("svg", { viewBox: this.area.viewBox }, this.image, this.#marks);
    const frame = html("div", { class: "frame" }, picture, this.#missing, this.#time);
    this.element = html("figure", { class: "card" }, frame, this.#caption);
  }

  /**
   * @param {Step | undefined} step The drone's latest, if it has had one.
   * @param {number} timeS
   * @param {number | null} endedS When the flight ended, if that was before `timeS`.
   */
  show(step, timeS, endedS) {
    const ageS = step ? timeS - step.t : 0;
    const age = endedS === null ? `, ${ageS} s ago` : `; the flight ended at ${endedS} s`;
    setText(this.#time, step ? `Frame at ${step.t} s${ageS ? age : ""}` : "");
    this.element.classList.toggle("ended", endedS !== null);
    if (this.#shown === String(step?.t)) return;
    this.#shown = String(step?.t);
    const move = step?.moves[this.drone];
    this.#showFrame(move);
    setChildren(this.#caption, [
      html("b", {}, this.name, move && actionInWords(move)),
      ...(move ? details(move) : []),
    ]);
  }

  /** @param {Move | undefined} move */
  #showFrame(move) {
    setChildren(this.#marks, [
      move?.truth?.box && this.area.box(move.truth.box),
      move?.proposed?.point && this.area.diamond(move.proposed.point),
      move?.point && this.area.cross(move.point),
    ]);
    this.#missing.hidden = true;
    if (move?.frame) this.image.setAttribute("href", move.frame);
    else this.#sayInPlaceOfFrame(move ? this.whyMissing(null) : "No frame yet");
  }

  /** @param {string} words */
  #sayInPlaceOfFrame(words) {
    this.image.removeAttribute("href");
    this.#missing.textContent = words;
    this.#missing.hidden = false;
  }
}
