// Every field of an episode, as the forms show it. To make a new field editable, add it here.

/** @import { Item } from "./items.js" */

/**
 * @typedef {object} Field
 * @property {string} path From the episode or from the item, such as "limits.radius_m".
 * @property {string} label
 * @property {"number" | "text" | "name" | "lines" | "choice" | "flag" | "scale"} type Text and
 *   lines take effect as they are typed. A name takes effect when it is complete.
 * @property {boolean} [isRequired]
 * @property {string | number | boolean} [usual] What holds if the field is left out.
 * @property {string} [list] The id of the datalist that suggests values.
 * @property {(item: Item) => unknown} [appliesTo]
 */

/** @type {Field[]} */
export const EPISODE_FIELDS = [
  { path: "id", label: "Id", type: "text", isRequired: true },
  { path: "task", label: "Task", type: "choice" },
  { path: "map", label: "Map", type: "choice" },
  { path: "instruction", label: "Instruction", type: "lines", isRequired: true },
];

/**
 * The placeholders of the limits come from the server.
 * @type {Field[]}
 */
export const LIMIT_FIELDS = [
  { path: "limits.radius_m", label: "Radius, m", type: "number" },
  { path: "limits.time_cap_s", label: "Time cap, s", type: "number" },
  { path: "limits.declarations", label: "Fails at wrong declaration", type: "number" },
  { path: "limits.stop_depth_m", label: "Stop depth, m", type: "number" },
  { path: "limits.slow_depth_m", label: "Slow depth, m", type: "number" },
  { path: "limits.step_cap_m", label: "Step cap, m", type: "number" },
  { path: "limits.floor_m", label: "Floor, m", type: "number" },
  { path: "limits.contact_fails", label: "Contact fails", type: "flag", usual: false },
];

/** @type {Field[]} */
export const CONDITION_FIELDS = [
  { path: "weather", label: "Weather", type: "choice", usual: "clear" },
  { path: "conditions.hour", label: "Hour, 6 to 18", type: "number" },
  { path: "conditions.fog_m", label: "Fog, m", type: "number" },
  { path: "conditions.noise", label: "Noise, of 255", type: "number", usual: 0 },
  { path: "conditions.blur_px", label: "Blur, px", type: "number", usual: 0 },
  { path: "conditions.seed", label: "Seed", type: "number" },
];

/** @type {Field[]} */
export const OTHER_FIELDS = [
  { path: "pair", label: "Pair", type: "text" },
  { path: "shortest_path_m", label: "Shortest path, m", type: "number" },
  { path: "drone_scale", label: "Drone scale", type: "number", usual: 1 },
  { path: "map", label: "Map's name or file", type: "name", isRequired: true },
];

const isGoal = (/** @type {Item} */ item) => item.kind === "target" || item.kind === "stage";
const isProp = (/** @type {Item} */ item) => item.kind === "prop";
const canHaveAsset = (/** @type {Item} */ item) => isGoal(item) || isProp(item);
const hasAsset = (/** @type {Item} */ item) => canHaveAsset(item) && item.placed?.asset;
const canTurn = (/** @type {Item} */ item) => item.start || hasAsset(item);
const isStart = (/** @type {Item} */ item) => item.start;
const moves = (/** @type {Item} */ item) => item.placed?.motion;

/** @type {Field[]} */
// prettier-ignore
export const ITEM_FIELDS = [
  { path: "asset", label: "Asset", type: "name", list: "assets", appliesTo: canHaveAsset },
  { path: "actor", label: "Or map's actor", type: "name", list: "actors", appliesTo: isGoal },
  { path: "colour", label: "Colour", type: "choice", usual: "", appliesTo: hasAsset },
  { path: "position.0", label: "North, m", type: "number", isRequired: true },
  { path: "position.1", label: "East, m", type: "number", isRequired: true },
  { path: "position.2", label: "Down, m", type: "number", isRequired: true },
  { path: "yaw_deg", label: "Yaw, °", type: "number", usual: 0, appliesTo: canTurn },
  { path: "height_m", label: "Hover height, m", type: "number", usual: 1.5, appliesTo: isStart },
  { path: "scale", label: "Scale", type: "scale", usual: "1, or x y z", appliesTo: hasAsset },
  { path: "text", label: "Text", type: "text", appliesTo: hasAsset },
  { path: "text_ratio", label: "Text ratio", type: "number", usual: 0.55, appliesTo: hasAsset },
  { path: "motion.speed_mps", label: "Speed, m/s", type: "number", isRequired: true,
    appliesTo: moves },
  { path: "motion.yaw_offset_deg", label: "Yaw offset, °", type: "number", usual: 0,
    appliesTo: moves },
  { path: "motion.loop", label: "Loop", type: "flag", usual: false, appliesTo: moves },
  { path: "candidate", label: "Candidate", type: "flag", usual: false, appliesTo: isProp },
  { path: "must_be_seen", label: "Must be seen", type: "flag", usual: true, appliesTo: isGoal },
];
