// Reading a flight's timeline, and the marks that the map and the chart share.

/** @import { Timeline } from "./data.js" */
import { svg } from "../../../web/dom.js";

export const TICK_S = 0.5;
export const DRONE_COLOURS = ["#2f9bf0", "#f08c2e", "#c56be8", "#1fb8a6"];

/**
 * Return the row of a track at a time. After the track's end, that is its last row.
 * @param {number[][]} track
 * @param {number} timeS
 */
export function rowAt(track, timeS) {
  return track[Math.min(Math.round(timeS / TICK_S), track.length - 1)];
}

/**
 * Return every move that declared arrival, with the time of its frame.
 * @param {Timeline} timeline
 */
export function declarationsOf(timeline) {
  return timeline.steps.flatMap((step) =>
    Object.values(step.moves)
      .filter((move) => move.kind === "finished")
      .map((move) => ({ move, timeS: step.t })),
  );
}

/**
 * Return a declaration's dot. A click on it goes to its step.
 * @param {ReturnType<typeof declarationsOf>[number]} declaration
 * @param {string} transform Where the dot is, and how large.
 */
export function declarationDot({ move, timeS }, transform) {
  const verdict = move.truth?.qualifies ? "qualifies" : "fails";
  return svg(
    "g",
    { transform, "data-time": timeS },
    svg("title", {}, `Declared at ${timeS} s`),
    svg("circle", { r: 1, class: `declaration ${move.truth ? verdict : ""}` }),
  );
}
