// A flight from above.

/** @import { Backdrop, Goal, Outline, Timeline } from "./data.js" */
import { html, setChildren, svg } from "../../../web/dom.js";
import { ARROW, placed, points, squareAround, viewBox } from "../../../web/plan.js";
import { DRONE_COLOURS, TICK_S, declarationDot, declarationsOf, rowAt } from "./flight.js";

const MARGIN_WITHOUT_GOAL_M = 15;
/** @type {Outline} */
// prettier-ignore
const UNKNOWN_OUTLINE = [[[-0.5, -0.5], [-0.5, 0.5], [0.5, 0.5], [0.5, -0.5]], "#fff"];

/**
 * @param {Outline} outline
 * @param {string} kind
 */
function polygon([corners, fill], kind, [north, east, yawDeg] = [0, 0, 0]) {
  const transform = placed([north, east], yawDeg);
  return svg("polygon", { points: points(corners), fill, transform, class: kind });
}

/**
 * @param {Goal} goal
 * @param {number} timeS
 */
function goalShapes(goal, timeS) {
  const [north, east, yawDeg] = rowAt(goal.track, timeS);
  const centres = goal.anchors.length ? goal.anchors : [[north, east]];
  return [
    polygon(goal.outline ?? UNKNOWN_OUTLINE, "target", [north, east, yawDeg]),
    ...centres.map((centre) =>
      svg("circle", { r: goal.radius_m, transform: placed(centre), class: "radius" }),
    ),
  ];
}

export class FlightMap {
  #still = svg("g");
  #moving = svg("g");
  #picture = svg("svg", { class: "map" }, this.#still, this.#moving);
  #caption = html("figcaption");
  #markM = 1; // the size of a mark, which grows with the area that is shown
  element = html("figure", { class: "card" }, this.#picture, this.#caption);

  /**
   * Draw what does not change with time.
   * @param {Timeline} timeline
   * @param {Backdrop} backdrop
   */
  draw({ goal, tracks, props }, backdrop) {
    const { centre, sideM } = squareAround([goal?.track ?? [], ...Object.values(tracks)].flat());
    const spanM = sideM + (goal ? 3.5 * goal.radius_m : MARGIN_WITHOUT_GOAL_M);
    this.#markM = spanM / 60;
    this.#picture.setAttribute("viewBox", viewBox(centre, spanM));
    this.#picture.style.background = backdrop.ground;
    setChildren(this.#still, [
      ...backdrop.shapes.map((outline) => polygon(outline, "scenery")),
      svg("rect", { x: -1e5, y: -1e5, width: 2e5, height: 2e5, class: "veil" }),
      ...props.map((outline) => polygon(outline, "scenery")),
      ...Object.values(tracks).map((track, index) =>
        svg("polyline", {
          points: points(track),
          class: "track whole",
          color: DRONE_COLOURS[index],
        }),
      ),
    ]);
    const scale = `${spanM.toFixed(0)} m across, north up.`;
    const dots = `Dots are declarations${goal ? ", green if they qualify" : ""}.`;
    this.#caption.textContent = `${scale} ${dots} Crosses are collisions.`;
  }

  /**
   * @param {Timeline} timeline
   * @param {number} timeS
   */
  show(timeline, timeS) {
    const size = `scale(${this.#markM})`;
    const drones = Object.values(timeline.tracks).map((track, index) => {
      const now = rowAt(track, timeS);
      const transform = `${placed(now, now[2])} scale(${4 * this.#markM})`;
      return svg(
        "g",
        { color: DRONE_COLOURS[index] },
        svg("polyline", { points: points(track.slice(0, timeS / TICK_S + 1)), class: "track" }),
        svg("polygon", { points: ARROW, transform, class: "drone" }),
      );
    });
    const movers = timeline.movers.map(({ outline, track }) => {
      const [north, east, yawDeg] = rowAt(track, timeS);
      return polygon(outline, "mover", [north, east, yawDeg]);
    });
    const collisions = timeline.collisions
      .filter((collision) => collision.t <= timeS)
      .map((collision) =>
        svg(
          "g",
          { transform: `${placed(collision.at)} ${size}`, "data-time": collision.t },
          svg("title", {}, `Touched ${collision.with} at ${collision.t} s`),
          svg("path", { d: "M-1 -1l2 2m0 -2l-2 2", class: "collision" }),
        ),
      );
    const dots = declarationsOf(timeline)
      .filter((declaration) => declaration.timeS <= timeS)
      .map((declaration) => declarationDot(declaration, `${placed(declaration.move.at)} ${size}`));
    const goal = timeline.goal ? goalShapes(timeline.goal, timeS) : [];
    setChildren(this.#moving, [...movers, ...goal, ...drones, ...collisions, ...dots]);
  }
}
