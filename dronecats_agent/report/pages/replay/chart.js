// The chart of each drone's distance to the target over time.

/** @import { Timeline } from "./data.js" */
import { html, setChildren, svg } from "../../../web/dom.js";
import { DRONE_COLOURS, TICK_S, declarationDot, declarationsOf } from "./flight.js";

// The edges of the plot, inside a picture of 300 by 136.
const [LEFT, RIGHT, TOP, BOTTOM] = [40, 290, 12, 112];
const LABEL_HEIGHT = 12;

export class DistanceChart {
  #picture = svg("svg", { viewBox: "0 0 300 136", class: "chart" });
  #cursor = svg("path", { class: "cursor" });
  #endS = TICK_S;
  #farthestM = 1;
  element = html(
    "figure",
    { class: "card" },
    html("figcaption", {}, "Distance to the target. A dot leads to its step."),
    this.#picture,
  );

  /** @param {Timeline} timeline */
  draw(timeline) {
    this.element.hidden = !timeline.goal;
    if (!timeline.goal) return setChildren(this.#picture, []);
    const radiusM = timeline.goal.radius_m;
    const tracks = Object.values(timeline.tracks);
    this.#endS = Math.max(timeline.end_s, TICK_S);
    this.#farthestM = tracks.flat().reduce((most, row) => Math.max(most, row[3]), 2 * radiusM);
    const lines = tracks.map((track, index) => {
      const points = track.map((row, tick) => [this.#x(tick * TICK_S), this.#y(row[3])]).join(" ");
      return svg("polyline", { points, class: "track", color: DRONE_COLOURS[index] });
    });
    const dots = declarationsOf(timeline).map((declaration) => {
      const y = this.#y(declaration.move.truth?.distance_m ?? 0);
      return declarationDot(declaration, `translate(${this.#x(declaration.timeS)} ${y}) scale(4)`);
    });
    setChildren(this.#picture, [
      svg("path", { d: `M${LEFT} ${BOTTOM}H${RIGHT}`, class: "grid-line" }),
      ...this.#level(this.#farthestM, "grid-line"),
      ...this.#level(radiusM, "radius-line"),
      svg("text", { x: LEFT, y: BOTTOM + 16 }, "0 s"),
      svg("text", { x: RIGHT, y: BOTTOM + 16, "text-anchor": "end" }, `${timeline.end_s} s`),
      this.#cursor,
      ...lines,
      ...dots,
    ]);
  }

  /** @param {number} timeS */
  show(timeS) {
    this.#cursor.setAttribute("d", `M${this.#x(Math.min(timeS, this.#endS))} ${TOP}V${BOTTOM}`);
  }

  /**
   * @param {number} distanceM
   * @param {string} kind
   */
  #level(distanceM, kind) {
    const y = this.#y(distanceM);
    const label = `${Number(distanceM.toFixed(distanceM > 9 ? 0 : 1))} m`;
    const hasRoom = BOTTOM - y >= LABEL_HEIGHT;
    return [
      svg("path", { d: `M${LEFT} ${y}H${RIGHT}`, class: kind }),
      hasRoom && svg("text", { x: LEFT - 5, y: y + 4, "text-anchor": "end" }, label),
    ];
  }

  /** @param {number} timeS */
  #x(timeS) {
    return LEFT + ((RIGHT - LEFT) * timeS) / this.#endS;
  }

  /** @param {number} distanceM */
  #y(distanceM) {
    return BOTTOM - ((BOTTOM - TOP) * distanceM) / this.#farthestM;
  }
}
