// Drawing the world from above, with north up. SVG's x is east and its y is south, in metres.

/** A drone's arrow, which points north. It is about one unit long. */
export const ARROW = "0,-0.6 0.45,0.45 0,0.2 -0.45,0.45";

/**
 * Return the `points` of a polygon or a polyline.
 * @param {number[][]} places Each begins with north and east.
 */
export function points(places) {
  return places.map(([north, east]) => `${east},${-north}`).join(" ");
}

/**
 * Return the `transform` that puts a shape at a place.
 * @param {number[]} place It begins with north and east.
 */
export function placed([north, east], yawDeg = 0) {
  return `translate(${east} ${-north}) rotate(${yawDeg})`;
}

/**
 * Return the centre of the smallest square round some places, and the length of its side.
 * @param {number[][]} places
 */
export function squareAround(places) {
  const [low, high] = [Math.min, Math.max].map((pick) =>
    [0, 1].map((axis) => places.reduce((end, place) => pick(end, place[axis]), places[0][axis])),
  );
  return {
    centre: [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2],
    sideM: Math.max(high[0] - low[0], high[1] - low[1]),
  };
}

/**
 * Return the `viewBox` that shows a square.
 * @param {number[]} centre
 * @param {number} sideM
 */
export function viewBox([north, east], sideM) {
  return [east - sideM / 2, -north - sideM / 2, sideM, sideM].join(" ");
}
