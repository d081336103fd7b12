// A flight's verdict, in words.

/** @import { Outcome } from "./data.js" */
import { counted } from "../../../web/dom.js";

/** @type {Record<string, string>} */
const SENTENCES = {
  success: "It succeeded.",
  undecided: "It has no verdict.",
  waiting: "This flight is waiting for its turn.",
  flying: "This flight is in the air.",
  missing: "This flight was not flown.",
  error: "It ended in an error:",
  declared: "The pilot declared that it was done. A free flight is not scored.",
  out_of_time: "The time ran out before the pilot declared. A free flight is not scored.",
};

/** @type {Record<string, string>} */
const REASONS_FOR_FAILURE = {
  declared: "it declared arrival where that did not count",
  arrived: "it came inside the radius, but never declared",
  oscillated: "it turned to and fro",
  grounded: "it pointed at the target, but never got there",
  never_grounded: "it saw the target, but never pointed at it",
  timed_out: "it never saw the target",
  collided: "it touched something, which this episode forbids",
};

/** @param {string} name Such as "never_grounded". */
export function withSpaces(name) {
  return name.replaceAll("_", " ");
}

/**
 * Return the letter by which a comparison names one of its runs.
 * @param {number} runIndex
 */
export function runLetter(runIndex) {
  return "AB"[runIndex];
}

/** @param {Outcome | null} outcome */
export function shortVerdict(outcome) {
  if (!outcome) return "not in this run";
  const mode = outcome.failure_mode;
  return mode ? `failed: ${withSpaces(mode)}` : withSpaces(outcome.status);
}

/** @param {Outcome | null} outcome */
export function fullVerdict(outcome) {
  if (!outcome) return "This run has no such flight.";
  const { status, error, failure_mode: mode, closest_distance_m: closestM, goals } = outcome;
  const parts = [mode ? `It failed: ${REASONS_FOR_FAILURE[mode]}.` : SENTENCES[status], error];
  if (typeof closestM === "number") {
    if (goals && goals > 1) parts.push(`${outcome.goals_done} of ${goals} goals reached.`);
    const declarations = counted(outcome.declarations ?? 0, "declaration");
    const collisions = counted(outcome.collisions ?? 0, "collision");
    parts.push(`${declarations}, closest distance ${closestM.toFixed(1)} m, ${collisions}.`);
  }
  return parts.filter(Boolean).join(" ");
}
