import { Board, shape } from "./board.js";
import { $, call, tell } from "./page.js";
import { holdParts } from "./parts.js";
import { WorkingCopy } from "./saving.js";

const HOVER_M = 1.5;
const MOVING = ["tracking", "search-and-track"];

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  tell(event.reason.message, "bad");
});

const session = await call("open").catch((error) => {
  tell(`${error.message}. Mend the file, and reload this page.`, "bad");
  return new Promise(() => {}); // there is nothing to edit, so the rest of this script never runs
});
const copy = new WorkingCopy(session.file, session, showReplaced);
const onAirSim = session.actors !== null;
const outlines = new Map();
let episode, map, chosen, timer, version = 0;

const hold = (item) => holdParts(item, episode, session.shapes);
const board = new Board($("board"), { click, choose, changed, hold });
const offer = (list, values) => list.replaceChildren(...values.map((value) => new Option(value, value)));

function outline({ asset, scale, colour }) {
  const key = JSON.stringify({ asset, scale, colour });
  if (!outlines.has(key)) {
    outlines.set(key, null);
    call("outline", { asset, scale, colour }).then((found) => outlines.set(key, found) && draw());
  }
  return outlines.get(key);
}

function draw() {
  board.show(episode, chosen, outline);
}

function changed() {
  copy.edited();
  listEpisodes();
  choose(chosen);
  refresh();
}

// On AirSim a check moves the drone, so it runs only when the user asks for it.
function refresh() {
  version += 1;
  clearTimeout(timer);
  list([onAirSim ? "Not checked in AirSim yet." : "Checking…"], "");
  if (!onAirSim) timer = setTimeout(() => preview(false), 200);
}

function list(lines, mood) {
  $("checks").replaceChildren(
    ...lines.map((line) => Object.assign(document.createElement("li"), { textContent: line, className: mood })),
  );
}

async function preview(fly) {
  clearTimeout(timer);
  const asked = (version += 1);
  if (fly) list(["Flying…"], "");
  const answer = await call("preview", { episode, fly }).catch((error) => ({ problems: [error.message], frames: [] }));
  if (asked !== version) return;
  if (answer.problems.length) list(answer.problems, "bad");
  else list([fly ? "Valid, and the oracle solves it." : "The layout is valid."], "good");
  $("frames").replaceChildren();
  for (const { url, box } of answer.frames) {
    const view = shape($("frames"), "svg", { viewBox: "0 0 1280 720" });
    shape(view, "image", { href: url, width: 1280, height: 720 });
    if (!box) continue;
    const [x, y, right, bottom] = box.map((value, k) => value * (k % 2 ? 0.72 : 1.28));
    shape(view, "rect", { x: x - 4, y: y - 4, width: right - x + 8, height: bottom - y + 8 });
  }
}

function kindOf(item) {
  if (episode.starts.includes(item)) return "start";
  if (item === episode.target) return "target";
  if (item.waypoint) return "waypoint";
  return item.anchor ? "anchor" : "prop";
}

function choose(item) {
  chosen = item;
  const start = episode.starts.indexOf(item);
  const kind = kindOf(item);
  const look = item.actor ? [] : ["colour", "yaw_deg", "scale", "text", "0", "1", "2"];
  const shown = {
    start: ["0", "1", "2", "yaw_deg"],
    waypoint: ["0", "1", "2", "speed_mps"],
    anchor: ["0", "1", "2"],
    prop: ["asset", ...look],
    target: ["asset", "actor", ...look],
  }[kind];
  $("chosen").textContent = { start: `Start of Drone${start + 1}`, target: "Target", waypoint: "Waypoint", anchor: "Anchor", prop: "Prop" }[kind];
  const values = { ...item, ...item.position, speed_mps: episode.target.motion?.speed_mps };
  for (const field of $("thing").elements) {
    field.parentElement.hidden = !shown.includes(field.name);
    if (field !== document.activeElement) field.value = [values[field.name] ?? ""].flat().join(" ");
  }
  $("remove").hidden = kind === "start" || kind === "target";
  $("present").hidden = !(onAirSim && kind === "start");
  draw();
}

function click(north, east) {
  const tool = document.querySelector("[name=tool]:checked").value;
  const { target, starts } = episode;
  const ground = starts[0].position[2];
  if (tool === "start") {
    const [byNorth, byEast] = [north - starts[0].position[0], east - starts[0].position[1]];
    for (const { position } of starts) position.splice(0, 2, position[0] + byNorth, position[1] + byEast);
    chosen = starts[0];
  } else if (tool === "target" && !target.actor) {
    const bringParts = hold(target);
    target.position.splice(0, 2, north, east);
    bringParts();
    chosen = target;
  } else if (tool === "prop") {
    chosen = { asset: session.assets.includes("tree") ? "tree" : "Cube", position: [north, east, ground] };
    (episode.props ??= []).push(chosen);
  } else if (tool === "path") {
    target.motion ??= { waypoints: [], speed_mps: 0.3 };
    chosen = { position: [north, east, (target.motion.waypoints.at(-1) ?? target.position)[2]], waypoint: true };
    target.motion.waypoints.push(chosen.position);
    if (!MOVING.includes(episode.task)) setTask({ approaching: "tracking", searching: "search-and-track" }[episode.task] ?? episode.task);
  } else return;
  changed();
}

function setTask(task) {
  episode.task = $("about").elements.task.value = task;
  const { starts } = episode;
  const [north, east, down] = starts[0].position;
  const yaw_deg = starts[0].yaw_deg ?? 0;
  if (task !== "commanding") starts.length = 1;
  while (task === "commanding" && starts.length < 4) {
    const [side, turn] = [2.5 * starts.length, (yaw_deg * Math.PI) / 180];
    const place = [north - side * Math.sin(turn), east + side * Math.cos(turn), down];
    starts.push({ position: place.map((value) => +value.toFixed(2)), yaw_deg });
  }
}

async function takeActor(name) {
  const position = onAirSim ? (await call("locate", { name })).position : map.fixtures[name];
  if (!position) throw new Error(`The map has no actor ${name}`);
  chosen = episode.target = { actor: name, position: position.map((value) => +value.toFixed(2)) };
  delete episode.anchors; // they marked the old target
}

$("thing").onchange = async ({ target: { name, value } }) => {
  const numbers = value.trim().split(/[\s,]+/).map(Number);
  // An invalid scale would move the plates and anchors to invalid positions.
  if (name === "scale" && value && !([1, 3].includes(numbers.length) && numbers.every((n) => n > 0 && n < Infinity))) {
    $("thing").elements.scale.value = [chosen.scale ?? ""].flat().join(" ");
    throw new Error("Scale takes one number above 0, or three");
  }
  if (name === "actor" && value) return takeActor(value.trim()).then(changed);
  const bringParts = hold(chosen);
  if (name === "speed_mps") episode.target.motion.speed_mps = numbers[0];
  else if ("012".includes(name)) chosen.position[name] = numbers[0];
  else if (!value) delete chosen[name];
  else if (name === "yaw_deg" || name === "scale") chosen[name] = numbers.length > 1 ? numbers : numbers[0];
  else chosen[name] = value;
  if (name === "asset") delete chosen.actor;
  bringParts();
  changed();
};

$("about").oninput = async ({ target: { name, value } }) => {
  if (name === "task") setTask(value);
  else episode[name] = value;
  if (name === "task") chosen = episode.target;
  if (name === "map") {
    const before = map;
    await showMap();
    const middle = ({ area, ground_z }) => [(area[0] + area[2]) / 2, (area[1] + area[3]) / 2, ground_z];
    const shift = middle(map).map((v, k) => (k < 2 && Math.abs(v - middle(before)[k]) < 100 ? 0 : v - middle(before)[k]));
    const items = [episode.target, ...episode.starts, ...(episode.props ?? [])].map((item) => item.position);
    for (const place of [...items, ...(episode.target.motion?.waypoints ?? []), ...(episode.anchors ?? [])]) {
      shift.forEach((by, k) => (place[k] = +(place[k] + by).toFixed(2)));
    }
    board.look(episode.target.position.slice(0, 2));
  }
  changed();
};

$("present").onclick = async () => {
  const start = chosen;
  const { position, yaw_deg, landed } = await call("locate", { name: `Drone${episode.starts.indexOf(start) + 1}` });
  position[2] += landed ? 0 : HOVER_M;
  Object.assign(start, { position: position.map((value) => +value.toFixed(2)), yaw_deg: Math.round(yaw_deg) });
  delete start.height_m;
  board.look(position.slice(0, 2));
  changed();
};

$("remove").onclick = () => {
  const { target } = episode;
  if (chosen.waypoint) {
    target.motion.waypoints = target.motion.waypoints.filter((place) => place !== chosen.position);
    if (!target.motion.waypoints.length) delete target.motion;
  } else if (chosen.anchor) episode.anchors = episode.anchors.filter((place) => place !== chosen.position);
  else episode.props = episode.props.filter((prop) => prop !== chosen);
  chosen = target;
  changed();
};

async function showMap() {
  map = await call("map", { name: episode.map });
  board.showMap(map);
  offer($("actors"), session.actors ?? Object.keys(map.fixtures));
}

function listEpisodes() {
  offer($("episode"), copy.episodes.map((each) => each.id));
  $("episode").selectedIndex = copy.episodes.indexOf(episode);
  $("discard").hidden = copy.episodes.length < 2;
}

async function open(one) {
  episode = one;
  version += 1;
  list([], "");
  offer($("about").elements.map, [...new Set([...session.maps, one.map])]);
  for (const field of $("about").elements) field.value = one[field.name];
  listEpisodes();
  choose(one.target); // at once, or what is typed meanwhile would go to the episode before
  await showMap();
  board.look([0, 1].map((k) => (one.starts[0].position[k] + one.target.position[k]) / 2), 70);
  refresh();
}

async function fresh() {
  const mapName = episode?.map ?? session.home;
  const { area, ground_z } = await call("map", { name: mapName });
  // A new episode starts at the origin, unless the map lies elsewhere.
  const [north, east] = [0, 1].map((k) => (area[k] <= 0 && 0 <= area[k + 2] ? 0 : (area[k] + area[k + 2]) / 2));
  let number = 1;
  while (copy.episodes.some((each) => each.id === `episode-${number}`)) number += 1;
  const asset = session.assets.includes("car") ? "car" : "Cube";
  copy.episodes.push({
    id: `episode-${number}`,
    task: "approaching",
    map: mapName,
    instruction: `Fly to the red ${asset.toLowerCase()}.`,
    starts: [{ position: [north, east, ground_z], yaw_deg: 0 }],
    target: { asset, position: [north + 16, east + 1.5, ground_z - (asset === "car" ? 0 : 0.5)], colour: "red" },
  });
  return open(copy.episodes.at(-1));
}

function showReplaced(renamed) {
  const id = new Map(Object.entries(renamed)).get(episode.id) ?? episode.id;
  const same = copy.episodes.find((each) => each.id === id) ?? copy.episodes[0];
  return same ? open(same) : fresh();
}

$("episode").onchange = () => open(copy.episodes[$("episode").selectedIndex]);
$("new").onclick = () => fresh().then(changed);
$("discard").onclick = () => {
  copy.episodes = copy.episodes.filter((each) => each !== episode);
  open(copy.episodes[0]).then(changed);
};
$("fly").onclick = () => preview(true);
for (const form of document.forms) form.onsubmit = (event) => event.preventDefault();

$("file").textContent = session.file;
if (onAirSim) $("fly").textContent = "Check in AirSim (moves the drone)";
offer($("assets"), session.assets);
offer($("about").elements.task, session.tasks);
offer($("thing").elements.colour, ["", ...session.colours]);
const opening = copy.episodes.length ? open(copy.episodes[0]) : fresh();
await opening.finally(() => document.body.classList.add("ready"));
