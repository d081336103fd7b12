// An episode from above, as SVG shapes.

/** @import { Episode, Motion, Outline, Placed, Position } from "./data.js" */
/** @import { Item } from "./items.js" */
import { svg } from "../../web/dom.js";
import { ARROW, placed, points } from "../../web/plan.js";
import { itemsOf } from "./items.js";
import { distance, turned } from "./parts.js";

/**
 * @typedef {object} Style
 * @property {(prop: Placed) => Outline | null} outlineOf Null until the server has given it.
 * @property {{ radius_m: number, time_cap_s: number }} usualLimits
 */

const SAME_LABEL_PX = 60;
const HANDLE_DISTANCE_PX = 42;
/** Where things lie on each other, those of a later kind are on top. */
const LAYERS = ["anchor", "prop", "stage", "target", "waypoint", "start"];

/**
 * Return the items of an episode from the bottom to the top. A board lies on its post.
 * @param {Episode} episode
 */
export function stacked(episode) {
  const height = (/** @type {Item} */ item) =>
    LAYERS.indexOf(item.kind) + (item.placed?.text ? 0.5 : 0);
  return itemsOf(episode).sort((a, b) => height(a) - height(b));
}

/**
 * Return what has the item's heading, if the user can turn it.
 * @param {Item} item
 */
export function turnable({ kind, start, placed }) {
  return kind === "waypoint" || placed?.actor ? undefined : (start ?? placed);
}

/**
 * Return where the dot that turns an item is, if it has one.
 * @param {Item} item
 * @param {number} pixelM
 */
export function handleOf(item, pixelM) {
  const fields = turnable(item);
  const offset = fields && turned([HANDLE_DISTANCE_PX * pixelM, 0, 0], fields.yaw_deg ?? 0);
  return offset?.map((value, axis) => value + item.position[axis]);
}

/**
 * Return where a moving thing is at the time cap, if by then it has passed its last waypoint.
 * @param {Position} position
 * @param {Motion} motion
 * @param {number} timeCapS
 */
function endOfStraightRun(position, { waypoints, speed_mps: speedMps }, timeCapS) {
  const path = [position, ...waypoints].map((place) => place.slice(0, 2));
  const legs = path
    .slice(1)
    .map((end, index) => ({ begin: path[index], end, lengthM: distance(path[index], end) }));
  const last = legs.findLast((leg) => leg.lengthM > 0);
  const leftM = speedMps * timeCapS - legs.reduce((sum, leg) => sum + leg.lengthM, 0);
  if (!last || !(leftM > 0)) return null;
  return last.end.map((value, axis) => value + ((value - last.begin[axis]) * leftM) / last.lengthM);
}

/**
 * @param {Placed} mover
 * @param {number} timeCapS
 */
function pathOf({ position, motion }, timeCapS) {
  if (!motion) return [];
  const path = [position, ...motion.waypoints, ...(motion.loop ? [position] : [])];
  const end = !motion.loop && endOfStraightRun(position, motion, timeCapS);
  return [
    svg("polyline", { points: points(path), class: "guide" }),
    end &&
      svg("polyline", { points: points([...path.slice(-1), end]), class: "guide straight-run" }),
  ];
}

/**
 * @param {Item} item
 * @param {Style} style
 * @param {number} pixelM
 */
function shapeOf({ kind, position, start, placed: prop }, style, pixelM) {
  const transform = placed(position, (start ?? prop)?.yaw_deg);
  if (start) {
    const size = Math.max(2.2, 20 * pixelM);
    return svg("polygon", { points: ARROW, transform: `${transform} scale(${size})` });
  }
  const outline = kind !== "waypoint" && prop?.asset && style.outlineOf(prop);
  if (!outline) return svg("circle", { r: (kind === "waypoint" ? 6 : 10) * pixelM, transform });
  return svg("polygon", { points: points(outline.points), fill: outline.colour, transform });
}

/**
 * Return the words beside an item. A plain prop has none until it is selected.
 * @param {Item} item
 * @param {boolean} isSelected
 * @param {number} startCount
 */
function labelOf({ kind, name, index, placed: prop }, isSelected, startCount) {
  if (kind === "start") return startCount > 1 ? String(index + 1) : "Start";
  if (kind === "target" || kind === "stage") return prop?.text ? `${name}: ${prop.text}` : name;
  const text = kind === "prop" ? prop?.text : undefined;
  return text ?? (isSelected ? name : undefined);
}

/**
 * @param {Episode} episode
 * @param {Item} selected
 * @param {Style} style
 * @param {number} pixelM The metres of one pixel, for marks that keep their size on the screen.
 */
export function draw(episode, selected, style, pixelM) {
  const { target, starts, stages = [], props = [], anchors = [] } = episode;
  const limits = { ...style.usualLimits, ...episode.limits };
  const goals = [
    ...stages.map((stage) => stage.position),
    ...(anchors.length ? anchors : [target.position]),
  ];
  const items = stacked(episode);
  const shapes = items.map((item) => {
    const shape = shapeOf(item, style, pixelM);
    shape.dataset.key = item.key;
    shape.classList.add("item", item.kind);
    shape.classList.toggle("selected", item.key === selected.key);
    return shape;
  });
  /** @type {Map<string, Position>} */
  const lastPlaces = new Map(); // of each label, since a car has the same text on two plates
  const labels = items.map((item) => {
    const words = labelOf(item, item.key === selected.key, starts.length);
    const last = words && lastPlaces.get(words);
    if (!words || (last && distance(last, item.position) < SAME_LABEL_PX * pixelM)) return null;
    lastPlaces.set(words, item.position);
    const transform = `${placed(item.position)} scale(${pixelM})`;
    // The starts of a fleet stand close together, so each number is on its own arrow.
    const isNumber = item.kind === "start" && starts.length > 1;
    const belowPx = item.kind === "prop" ? -10 : 26;
    return svg("text", { y: isNumber ? 4 : belowPx, transform }, words);
  });
  const handle = handleOf(selected, pixelM);
  return [
    ...goals.map((goal) =>
      svg("circle", { r: limits.radius_m, transform: placed(goal), class: "guide" }),
    ),
    ...starts.map(({ position, yaw_deg: yawDeg }) =>
      svg("polygon", {
        points: "0,0 -16,-16 16,-16",
        transform: placed(position, yawDeg),
        class: "cone",
      }),
    ),
    ...shapes,
    ...[target, ...stages, ...props].flatMap((each) => pathOf(each, limits.time_cap_s)),
    ...labels,
    handle && svg("circle", { r: 7 * pixelM, transform: placed(handle), id: "handle" }),
  ];
}
