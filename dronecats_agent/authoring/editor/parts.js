// What goes with a prop when it is moved, turned, scaled or given another asset: the plates that
// are fixed to it, the post that it stands on, and the anchors that lie on them.
// Positions are north, east and down, in metres. `shapes` comes from authoring/shapes.py.

const SAME_PLACE_M = 0.05;
const round = (value) => Math.round(value * 1000) / 1000;
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const distance = (a, b) => Math.hypot(...a.map((value, k) => value - b[k]));

function turned([north, east, down], degrees) {
  const angle = (degrees * Math.PI) / 180;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [north * cos - east * sin, north * sin + east * cos, down];
}

// A prop's own box, where the prop is now. Its frame is forward, right and down.
class Box {
  constructor(prop, shapes) {
    const scale = Array.isArray(prop.scale) ? prop.scale : Array(3).fill(prop.scale ?? 1);
    const corners = shapes.boxes[prop.asset?.trim().toLowerCase()] ?? shapes.unknown_box;
    [this.low, this.high] = corners.map((corner) => corner.map((value, k) => value * scale[k]));
    this.size = this.high.map((high, k) => high - this.low[k]);
    this.origin = [...prop.position];
    this.yaw = prop.yaw_deg ?? 0;
  }

  // Says where a point is: the nearest place in the box, as shares of the box's size, and the
  // metres from there to the point. So a plate stays on the bumper when its car grows.
  locate(point) {
    const local = turned(point.map((value, k) => value - this.origin[k]), -this.yaw);
    const nearest = local.map((value, k) => clamp(value, this.low[k], this.high[k]));
    return {
      shares: nearest.map((value, k) => (value - this.low[k]) / this.size[k]),
      beyond: local.map((value, k) => value - nearest[k]),
    };
  }

  pointAt({ shares, beyond }) {
    const local = shares.map((share, k) => this.low[k] + share * this.size[k] + beyond[k]);
    return turned(local, this.yaw).map((value, k) => round(value + this.origin[k]));
  }

  gap(point) {
    return Math.hypot(...this.locate(point).beyond);
  }
}

// A label belongs to the nearest prop that it touches and that is larger than it.
function carrierOf(label, props, shapes) {
  const length = (prop) => Math.max(...new Box(prop, shapes).size);
  const away = (prop) => distance(prop.position, label.position);
  return props
    .filter((prop) => new Box(prop, shapes).gap(label.position) <= shapes.attached_m && length(label) < length(prop))
    .sort((a, b) => away(a) - away(b))[0];
}

function isLabel(prop, shapes) {
  const asset = prop.asset?.toLowerCase();
  return asset === "plate" || (Boolean(prop.text) && shapes.label_assets.includes(asset));
}

// A post stands straight under an inscribed board, is narrower than it, and reaches up to it.
function isPostOf(board, prop, shapes) {
  if (!board.text || distance(prop.position.slice(0, 2), board.position.slice(0, 2)) > SAME_PLACE_M) return false;
  const [above, below] = [new Box(board, shapes), new Box(prop, shapes)];
  const top = [...prop.position.slice(0, 2), prop.position[2] + below.low[2]];
  const width = (box) => Math.max(box.size[0], box.size[1]);
  return width(below) < width(above) && above.gap(top) <= shapes.attached_m;
}

function partsOf(item, episode, shapes) {
  const props = episode.props ?? [];
  const box = new Box(item, shapes);
  const isFixed = (prop) =>
    isLabel(prop, shapes) &&
    box.gap(prop.position) <= shapes.attached_m &&
    carrierOf(prop, [episode.target, ...props], shapes) === item;
  return props.filter((prop) => prop !== item && (isFixed(prop) || isPostOf(item, prop, shapes)));
}

// Notes what goes with an item before it is edited. The function that this returns brings those
// things to the item, and may be called after each step of a drag.
export function holdParts(item, episode, shapes) {
  if (!item.asset) return () => {};
  const before = new Box(item, shapes);
  const parts = partsOf(item, episode, shapes);
  const liesOn = (anchor) => [item, ...parts].some((prop) => distance(anchor, prop.position) <= SAME_PLACE_M);
  const anchors = (episode.anchors ?? []).filter((anchor) => item === episode.target || liesOn(anchor));
  const places = [...parts.map((part) => part.position), ...anchors].map((point) => [point, before.locate(point)]);
  const yaws = parts.map((part) => [part, (part.yaw_deg ?? 0) - before.yaw]);
  return () => {
    const now = new Box(item, shapes);
    for (const [point, place] of places) point.splice(0, 3, ...now.pointAt(place));
    for (const [part, yaw] of yaws) part.yaw_deg = round(now.yaw + yaw);
  };
}
