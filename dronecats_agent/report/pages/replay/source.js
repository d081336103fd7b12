// Where the page's data comes from: blocks in the page itself, or the command that is flying.

/** @import { Backdrop, Index, Outcome } from "./data.js" */
/** @import { Recording } from "./pane.js" */
import { call } from "../../../web/server.js";

export const IS_LIVE = "live" in document.body.dataset;

/** @type {Map<string, Backdrop>} */
const backdrops = new Map();
/** @type {Map<number, { key: string, recording: Recording }>} */
const latestOfRun = new Map();

/**
 * A block is parsed only when it is asked for, since a page may hold very many frames.
 * @param {string} name
 */
async function load(name) {
  if (IS_LIVE) return call(name);
  return JSON.parse(document.getElementById(`data/${name}`)?.textContent ?? "null");
}

/** @returns {Promise<Index>} */
export function loadIndex() {
  return load("index");
}

/**
 * Return a flight's timeline and its map, or null if nothing of it has been flown.
 * @param {number} runIndex
 * @param {Outcome} outcome
 * @returns {Promise<Recording | null>}
 */
export async function loadRecording(runIndex, { id, revision, status }) {
  const key = `${id} ${revision}`;
  const latest = latestOfRun.get(runIndex);
  if (latest?.key === key) return latest.recording;
  const timeline = status !== "waiting" && (await load(`${runIndex}/${id}`));
  if (!timeline) return null;
  const mapKey = IS_LIVE ? encodeURIComponent(timeline.map) : timeline.map;
  const backdrop = backdrops.get(timeline.map) ?? (await load(`map/${mapKey}`));
  backdrops.set(timeline.map, backdrop);
  latestOfRun.set(runIndex, { key, recording: { timeline, backdrop } });
  return { timeline, backdrop };
}
