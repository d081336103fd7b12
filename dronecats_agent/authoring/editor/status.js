// The status line.

import { byId } from "../../web/dom.js";
import { NoAnswer } from "../../web/server.js";

/**
 * @param {string} text
 * @param {"" | "good" | "bad"} mood
 */
export function tell(text, mood = "") {
  byId("status").textContent = text;
  byId("status").className = mood;
}

/** @param {unknown} error */
export function messageOf(error) {
  if (error instanceof NoAnswer) {
    return "The editor's command does not answer. Download keeps your work.";
  }
  return error instanceof Error ? error.message : String(error);
}

/**
 * Return a listener that does something, and says in the status line if that fails.
 * @template {unknown[]} Given
 * @param {(...given: Given) => unknown} action
 */
export function reporting(action) {
  return async (/** @type {Given} */ ...given) => {
    try {
      await action(...given);
    } catch (error) {
      tell(messageOf(error), "bad");
    }
  };
}
