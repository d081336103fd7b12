// One drone's pictures, and the action that the person has chosen for it.

import { html, setChildren, svg } from "../../web/dom.js";
import { FrameArea, POINT_SCALE } from "../../web/frames.js";

/**
 * @typedef {{ label: string | null, url: string }} Picture
 * @typedef {{ name: string, earlier: Picture[], now: Picture }} Drone
 * @typedef {{ action: "go", point: number[], depth_m: number }
 *   | { action: "rotate", angle_deg: number }
 *   | { action: "think" | "finished" }} Action
 */

/** @param {Action | null} action */
function inWords(action) {
  if (!action) return "no action yet";
  if (action.action === "go") return `go, depth ${action.depth_m} m`;
  if (action.action !== "rotate") return action.action === "think" ? "think" : "declare";
  return `turn ${Math.abs(action.angle_deg)}° ${action.angle_deg < 0 ? "left" : "right"}`;
}

export class DronePanel {
  /** @type {Action | null} */
  action = null;
  #caption = html("button");

  /**
   * @param {Drone} drone
   * @param {number[]} sizePx
   * @param {boolean} isInFleet
   * @param {{ pointed(point: number[]): void, chosen(): void }} listener
   */
  constructor({ name, earlier, now }, sizePx, isInFleet, listener) {
    this.name = name;
    this.area = new FrameArea(sizePx);
    this.image = html("img", { src: now.url, alt: `What ${name} sees now` });
    this.marks = svg("svg", { viewBox: this.area.viewBox });
    const picture = html("div", { class: "now" }, this.image, this.marks);
    picture.addEventListener("click", (event) => {
      const { left, top, width, height } = this.image.getBoundingClientRect();
      const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
      listener.pointed(
        shares.map((share) => Math.round(POINT_SCALE * Math.min(Math.max(share, 0), 1))),
      );
    });
    this.#caption.addEventListener("click", listener.chosen);
    const past = earlier.map(({ label, url }) =>
      html("div", {}, label, html("img", { src: url, alt: label ?? "" })),
    );
    this.element = html(
      "figure",
      { class: "card" },
      past.length > 0 && html("p", { class: "label" }, now.label),
      picture,
      html("div", { class: "earlier" }, ...past),
      isInFleet && html("figcaption", {}, this.#caption),
    );
    this.setAction(null);
  }

  /** @param {Action | null} action */
  setAction(action) {
    this.action = action;
    this.#caption.textContent = `${this.name}: ${inWords(action)}`;
    setChildren(this.marks, [action?.action === "go" && this.area.cross(action.point)]);
  }
}
