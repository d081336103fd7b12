// What goes with a prop when it is moved, turned, scaled or given another asset: the plates that
// are fixed to it, the post that it stands on, and the anchors that lie on them.
// Positions are north, east and down, in metres.

/** @import { Episode, Placed, Position, Shapes } from "./data.js" */

const SAME_PLACE_M = 0.05;

/**
 * Round to a millimetre.
 * @param {number} value
 */
export function round(value) {
  return Math.round(value * 1000) / 1000;
}

/**
 * @param {number[]} a
 * @param {number[]} b
 */
export function distance(a, b) {
  return Math.hypot(...a.map((value, axis) => value - b[axis]));
}

/**
 * @param {Position} vector
 * @param {number} angleDeg Clockwise, seen from above.
 */
export function turned([north, east, down], angleDeg) {
  const angle = (angleDeg * Math.PI) / 180;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [north * cos - east * sin, north * sin + east * cos, down];
}

/** A prop's own box, where the prop is now. Its frame is forward, right and down. */
export class Box {
  /**
   * @param {Placed} prop
   * @param {Shapes} shapes
   */
  constructor(prop, shapes) {
    const scale = Array.isArray(prop.scale) ? prop.scale : Array(3).fill(prop.scale ?? 1);
    const asset = prop.asset?.trim() ?? "";
    const corners = shapes.boxes[asset] ?? shapes.boxes[asset.toLowerCase()] ?? shapes.unknown_box;
    const [low, high] = corners.map((corner) => corner.map((value, axis) => value * scale[axis]));
    this.low = low;
    this.high = high;
    this.size = high.map((value, axis) => value - low[axis]);
    this.origin = [...prop.position];
    this.yawDeg = prop.yaw_deg ?? 0;
  }

  /**
   * Say where a point is: the nearest place in the box, as shares of the box's size, and the
   * metres from there to the point. So a plate stays on the bumper when its car grows.
   * @param {Position} point
   */
  locate(point) {
    const offset = point.map((value, axis) => value - this.origin[axis]);
    const local = turned(offset, -this.yawDeg);
    const nearest = local.map((v, axis) => Math.min(this.high[axis], Math.max(this.low[axis], v)));
    return {
      shares: nearest.map((value, axis) => (value - this.low[axis]) / this.size[axis] || 0),
      beyond: local.map((value, axis) => value - nearest[axis]),
    };
  }

  /** @param {{ shares: number[], beyond: number[] }} place As `locate` gives it. */
  pointAt({ shares, beyond }) {
    const local = shares.map(
      (share, axis) => this.low[axis] + share * this.size[axis] + beyond[axis],
    );
    return turned(local, this.yawDeg).map((value, axis) => round(value + this.origin[axis]));
  }

  /** @param {Position} point */
  gapM(point) {
    return Math.hypot(...this.locate(point).beyond);
  }
}

/**
 * A label belongs to the nearest prop that it touches and that is larger than it.
 * @param {Placed} label
 * @param {Placed[]} props
 * @param {Shapes} shapes
 */
function carrierOf(label, props, shapes) {
  const lengthM = Math.max(...new Box(label, shapes).size);
  const carriers = props.filter((prop) => {
    const box = new Box(prop, shapes);
    return box.gapM(label.position) <= shapes.attached_m && lengthM < Math.max(...box.size);
  });
  const { position } = label;
  return carriers.sort(
    (a, b) => distance(a.position, position) - distance(b.position, position),
  )[0];
}

/**
 * @param {Placed} prop
 * @param {Shapes} shapes
 */
function isLabel(prop, shapes) {
  const asset = prop.asset?.toLowerCase() ?? "";
  return asset === "plate" || (Boolean(prop.text) && shapes.label_assets.includes(asset));
}

/**
 * A post stands straight under an inscribed board, is narrower than it, and reaches up to it.
 * @param {Placed} board
 * @param {Placed} prop
 * @param {Shapes} shapes
 */
function isPostOf(board, prop, shapes) {
  const [north, east, down] = prop.position;
  if (!board.text || distance([north, east], board.position) > SAME_PLACE_M) return false;
  const [above, below] = [new Box(board, shapes), new Box(prop, shapes)];
  const isNarrower = Math.max(...below.size.slice(0, 2)) < Math.max(...above.size.slice(0, 2));
  return isNarrower && above.gapM([north, east, down + below.low[2]]) <= shapes.attached_m;
}

/**
 * @param {Placed} whole
 * @param {Episode} episode
 * @param {Shapes} shapes
 */
function partsOf(whole, { target, stages = [], props = [] }, shapes) {
  const box = new Box(whole, shapes);
  const isFixed = (/** @type {Placed} */ prop) =>
    isLabel(prop, shapes) &&
    box.gapM(prop.position) <= shapes.attached_m &&
    carrierOf(prop, [target, ...stages, ...props], shapes) === whole;
  return props.filter((prop) => prop !== whole && (isFixed(prop) || isPostOf(whole, prop, shapes)));
}

/**
 * Change a prop or a goal, and bring its parts along.
 * @param {Placed} whole
 * @param {Episode} episode
 * @param {Shapes} shapes
 * @param {() => void} change
 */
export function changeWithParts(whole, episode, shapes, change) {
  if (!whole.asset) return change();
  const before = new Box(whole, shapes);
  const parts = partsOf(whole, episode, shapes);
  const anchors = (episode.anchors ?? []).filter(
    (anchor) =>
      whole === episode.target ||
      [whole, ...parts].some((prop) => distance(anchor, prop.position) <= SAME_PLACE_M),
  );
  change();
  const after = new Box(whole, shapes);
  if (JSON.stringify(after) === JSON.stringify(before)) return;
  for (const point of [...parts.map((part) => part.position), ...anchors]) {
    point.splice(0, 3, ...after.pointAt(before.locate(point)));
  }
  for (const part of parts)
    part.yaw_deg = round((part.yaw_deg ?? 0) + after.yawDeg - before.yawDeg);
}
