// The changes that a user can make to an episode. They know nothing of the page.
// A change that returns a key has that item selected afterwards.

/** @import { Draft, Episode, Placed, Position, Shapes } from "./data.js" */
/** @import { Item } from "./items.js" */
import { TARGET, itemsOf, ownerKey } from "./items.js";
import { Box, changeWithParts, round, turned } from "./parts.js";

const MOST_STARTS = 4;
const START_GAP_M = 2.5;
const USUAL_SPEED_MPS = 0.3;
/** Each of the paper's tasks that has a still target, and its twin with a moving one. */
const MOVING_TWIN = new Map([
  ["approaching", "tracking"],
  ["searching", "search-and-track"],
]);

/**
 * @param {string} id
 * @param {string} map
 * @param {Position} origin On the ground.
 * @param {boolean} hasCars
 * @returns {Episode}
 */
export function newEpisode(id, map, [north, east, down], hasCars) {
  const asset = hasCars ? "car" : "Cube";
  const position = [north + 16, east + 1.5, hasCars ? down : down - 0.5];
  return {
    id,
    task: "approaching",
    map,
    instruction: `Fly to the red ${asset.toLowerCase()}.`,
    starts: [{ position: [north, east, down] }],
    target: { asset, position, colour: "red" },
  };
}

/**
 * Change the task. Starts and a path that it cannot have are set aside for one that can.
 * @param {Draft} draft
 * @param {string} task
 */
export function setTask({ episode, setAside }, task) {
  const { starts, target } = episode;
  episode.task = task;
  if (task !== "commanding" && starts.length > 1) setAside.starts = starts.splice(1);
  if (task === "commanding" && starts.length === 1) {
    starts.push(...(setAside.starts ?? [1, 2, 3].map((place) => startBeside(episode, place))));
    delete setAside.starts;
  }
  if (MOVING_TWIN.has(task) && target.motion) {
    setAside.motion = target.motion;
    delete target.motion;
  } else if (!MOVING_TWIN.has(task) && setAside.motion && !target.actor) {
    target.motion ??= setAside.motion;
    delete setAside.motion;
  }
}

/**
 * @param {Episode} episode
 * @param {number} place How many places to the right of the first start.
 */
function startBeside({ starts: [first] }, place) {
  const offset = turned([0, START_GAP_M * place, 0], first.yaw_deg ?? 0);
  return { ...first, position: first.position.map((value, axis) => round(value + offset[axis])) };
}

/**
 * Move everything, including what is set aside, as when two maps lie in different places.
 * @param {Draft} draft
 * @param {Position} offset
 */
export function moveAll({ episode, setAside }, offset) {
  const goals = Object.values(setAside.goals ?? {});
  const positions = [
    ...itemsOf(episode).map((item) => item.position),
    ...[...(setAside.starts ?? []), ...goals].map((each) => each.position),
    ...[setAside, ...goals].flatMap((each) => each.motion?.waypoints ?? []),
    ...(setAside.anchors ?? []),
  ];
  for (const position of positions) shift(position, offset);
}

/**
 * @param {Position} position
 * @param {number[]} offset
 */
function shift(position, offset) {
  // Nine decimals only take away the error of the addition, so moving back restores the number.
  offset.forEach((by, axis) => (position[axis] = Number((position[axis] + by).toFixed(9))));
}

/**
 * Move the first start to a place, and the others with it.
 * @param {Episode} episode
 * @param {number[]} place
 */
export function placeStarts({ starts }, place) {
  const offset = place.map((value, axis) => value - starts[0].position[axis]);
  for (const start of starts) shift(start.position, offset);
  return "starts/0";
}

/**
 * @param {Episode} episode
 * @param {Position} position
 */
export function addStart(episode, position) {
  if (episode.starts.length === MOST_STARTS)
    throw new Error("An episode takes four starts at most.");
  episode.task = "commanding";
  return `starts/${episode.starts.push({ ...episode.starts[0], position }) - 1}`;
}

/**
 * @param {Episode} episode
 * @param {Item} item
 * @param {number[]} place North and east.
 * @param {Shapes} shapes
 */
export function moveItem(episode, item, place, shapes) {
  changeItem(episode, item, shapes, () => item.position.splice(0, 2, ...place.map(round)));
  return item.key;
}

/**
 * @param {Episode} episode
 * @param {Item} item
 * @param {number} downM
 * @param {Shapes} shapes
 */
export function lowerItem(episode, item, downM, shapes) {
  changeItem(episode, item, shapes, () => shift(item.position, [0, 0, downM]));
}

/**
 * Make a change to an item. If it is a prop or a goal, its parts go with it.
 * @param {Episode} episode
 * @param {Item} item
 * @param {Shapes} shapes
 * @param {() => void} change
 */
export function changeItem(episode, { kind, placed }, shapes, change) {
  if (!placed || kind === "waypoint") return change();
  changeWithParts(placed, episode, shapes, change);
}

/**
 * Lengthen the path of a prop or a goal.
 * @param {Episode} episode
 * @param {Item} item The prop or goal, or one of its waypoints.
 * @param {number[]} place North and east.
 */
export function addWaypoint(episode, item, place) {
  const placed = item.placed ?? episode.target;
  if (placed.actor) throw new Error("A map's own actor cannot move. Give it an asset instead.");
  const motion = (placed.motion ??= { waypoints: [], speed_mps: USUAL_SPEED_MPS });
  const down = (motion.waypoints.at(-1) ?? placed.position)[2];
  if (placed === episode.target) episode.task = MOVING_TWIN.get(episode.task) ?? episode.task;
  const count = motion.waypoints.push([...place, down]);
  return `${item.placed ? ownerKey(item) : TARGET}/waypoints/${count - 1}`;
}

/**
 * Give a prop or a goal another asset, whose underside is where the old one's was.
 * @param {Placed} placed
 * @param {string} asset
 * @param {Shapes} shapes
 */
export function setAsset(placed, asset, shapes) {
  const undersideM = new Box(placed, shapes).high[2];
  placed.asset = asset;
  const downM = round(undersideM - new Box(placed, shapes).high[2]);
  shift(placed.position, [0, 0, Math.trunc(downM * 100) / 100]); // in whole centimetres
}

/**
 * Make one of the map's actors a goal. What the goal was, and its anchors, are set aside.
 * @param {Draft} draft
 * @param {Item} item
 * @param {string} actor
 * @param {Position} position
 */
export function takeActor({ episode, setAside }, item, actor, position) {
  if (item.placed?.asset) setAside.goals = { ...setAside.goals, [item.key]: item.placed };
  if (item.kind === "target" && episode.anchors) {
    setAside.anchors = episode.anchors;
    delete episode.anchors;
  }
  replaceGoal(episode, item, { actor, position, must_be_seen: item.placed?.must_be_seen });
}

/**
 * Turn a goal that is an actor back into what it was before, or else into a cube, and return it.
 * @param {Draft} draft
 * @param {Item} item
 */
export function leaveActor({ episode, setAside }, item) {
  const goal = setAside.goals?.[item.key] ?? { asset: "Cube", position: item.position };
  delete setAside.goals?.[item.key];
  if (item.kind === "target" && setAside.anchors) {
    episode.anchors = setAside.anchors;
    delete setAside.anchors;
  }
  replaceGoal(episode, item, goal);
  return goal;
}

/**
 * @param {Episode} episode
 * @param {Item} item
 * @param {Placed} goal
 */
function replaceGoal(episode, { kind, index }, goal) {
  if (kind === "target") episode.target = goal;
  else episode.stages?.splice(index, 1, goal);
}

/**
 * Let a prop or a stage change roles with the target. The scene stays as it is.
 * @param {Episode} episode
 * @param {Item} item
 */
export function swapWithTarget(episode, { kind, index, placed }) {
  const former = episode.target;
  if (!placed) return TARGET;
  if (kind === "prop") {
    if (former.actor) throw new Error("The target is one of the map's actors, and not a prop.");
    delete former.must_be_seen;
    if (placed.candidate) former.candidate = true;
    delete placed.candidate;
  }
  episode[kind === "prop" ? "props" : "stages"]?.splice(index, 1, former);
  episode.target = placed;
  delete episode.anchors; // they marked the former target
  return TARGET;
}

/**
 * Let a stage change places with the one before it.
 * @param {Draft} draft
 * @param {Item} item
 */
export function moveStageEarlier({ episode: { stages = [] }, setAside }, { index }) {
  stages.splice(index - 1, 2, stages[index], stages[index - 1]);
  delete setAside.goals; // their keys name the stages by number
  return `stages/${index - 1}`;
}

/**
 * @param {Episode} episode
 * @param {Item} item
 */
export function canRemove(episode, { kind }) {
  return kind !== "target" && !(kind === "start" && episode.starts.length === 1);
}

/**
 * @param {Draft} draft
 * @param {Item} item
 */
export function remove({ episode, setAside }, item) {
  const { kind, index, placed } = item;
  if (kind === "waypoint" && placed?.motion) {
    placed.motion.waypoints.splice(index, 1);
    if (!placed.motion.waypoints.length) delete placed.motion;
    return ownerKey(item);
  }
  if (kind === "stage") delete setAside.goals;
  const { starts, stages, props, anchors } = episode;
  const lists = { start: starts, stage: stages, prop: props, anchor: anchors };
  if (kind !== "target" && kind !== "waypoint") lists[kind]?.splice(index, 1);
  return TARGET;
}
