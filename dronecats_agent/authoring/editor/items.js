// The things in an episode that can be selected, as one flat list.

/** @import { Episode, Placed, Position, Start } from "./data.js" */

/**
 * @typedef {object} Item
 * @property {string} key Where it is in the episode, such as "props/3".
 * @property {"start" | "target" | "stage" | "prop" | "waypoint" | "anchor"} kind
 * @property {string} name
 * @property {number} index In the list that holds it.
 * @property {Position} position The episode's own array, so changing it moves the item.
 * @property {Placed} [placed] The prop or the goal itself, or the one that a waypoint belongs to.
 * @property {Start} [start]
 */

export const TARGET = "target";

/**
 * @param {Episode} episode
 * @returns {Item[]}
 */
export function itemsOf({ starts, target, stages = [], props = [], anchors = [] }) {
  return [
    ...starts.map((start, index) => ({
      ...listed("start", index, start.position),
      name: `Start of Drone${index + 1}`,
      start,
    })),
    ...stages.flatMap((stage, index) =>
      withWaypoints(listed("stage", index, stage.position), stage),
    ),
    ...withWaypoints(
      { ...listed("target", 0, target.position), key: TARGET, name: "Target" },
      target,
    ),
    ...anchors.map((anchor, index) => listed("anchor", index, anchor)),
    ...props.flatMap((prop, index) => withWaypoints(listed("prop", index, prop.position), prop)),
  ];
}

/**
 * Return the item that has this key, or the target if there is none.
 * @param {Episode} episode
 * @param {string} key
 */
export function itemAt(episode, key) {
  const items = itemsOf(episode);
  return items.find((item) => item.key === key) ?? items.filter((item) => item.key === TARGET)[0];
}

/**
 * Return the key of the item itself, or of the prop or goal that a waypoint belongs to.
 * @param {Item} item
 */
export function ownerKey({ key }) {
  return key.split("/waypoints/")[0];
}

/**
 * Return an item's name with what it looks like, such as `Prop 2: blue car "1444"`.
 * @param {Item} item
 */
export function describe({ name, kind, placed }) {
  if (!placed || kind === "waypoint") return name;
  const words = [placed.colour, placed.asset ?? placed.actor, placed.text && `"${placed.text}"`];
  return `${name}: ${words.filter(Boolean).join(" ")}`;
}

/**
 * @param {Item["kind"]} kind
 * @param {number} index
 * @param {Position} position
 * @returns {Item}
 */
function listed(kind, index, position) {
  const name = `${kind[0].toUpperCase()}${kind.slice(1)} ${index + 1}`;
  return { key: `${kind}s/${index}`, kind, name, index, position };
}

/**
 * @param {Item} owner
 * @param {Placed} placed
 * @returns {Item[]}
 */
function withWaypoints(owner, placed) {
  const waypoints = (placed.motion?.waypoints ?? []).map((position, index) => ({
    ...listed("waypoint", index, position),
    key: `${owner.key}/waypoints/${index}`,
    name: `Waypoint ${index + 1} of ${owner.name.toLowerCase()}`,
    placed,
  }));
  return [{ ...owner, placed }, ...waypoints];
}
