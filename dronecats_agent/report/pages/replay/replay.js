// The replay page: which flight it shows, its address, and following a run that is in the air.
//
// The user's choices are kept here and in the player. A refresh brings new data, and changes the
// flight or the time only while the page follows the run.

/** @import { Row } from "./data.js" */
import { byId, html, setChildren, setText } from "../../../web/dom.js";
import { whyMissing } from "../../../web/frames.js";
import { NoAnswer, sleep } from "../../../web/server.js";
import { FlightList, addressOf } from "./list.js";
import { runLetter } from "./outcome.js";
import { Pane } from "./pane.js";
import { Player } from "./player.js";
import { IS_LIVE, loadIndex, loadRecording } from "./source.js";

const REACH_PX = 22;
const POLL_MS = 500;
const POLLS_BEFORE_GIVING_UP = 3;
const NEEDS_THE_COMMAND = "The run has ended. The command at the top of this page shows this.";

let index = await loadIndex();
let flightId = index.rows[0].id; // the one that is wanted; its data may still be on its way
/** @type {string | null} */
let shownId = null;
let wantedTimeS = 0; // at which to open it
let isFollowing = false;
let requests = 0;

const panes = index.runs.map((run, runIndex) => {
  const name = index.runs.length > 1 ? `${runLetter(runIndex)}: ${run.name}` : run.name;
  return new Pane(run, name, (url) => (IS_LIVE && url ? NEEDS_THE_COMMAND : whyMissing(url)));
});
const player = new Player(panes, { userActed: stopFollowing, moved: showAddress });
const list = new FlightList(index, (id) => {
  history.pushState(null, "", addressOf(id, 0));
  if (isNarrow()) byId("chooser", HTMLDetailsElement).open = false;
  openAddress();
});

function isNarrow() {
  return matchMedia("(max-width: 860px)").matches;
}

/** @param {string} id That of a row, or of one of the flights that the row compares. */
function rowOf(id) {
  const holdsIt = (/** @type {Row} */ row) => row.outcomes.some((outcome) => outcome?.id === id);
  return index.rows.find((row) => row.id === id) ?? index.rows.find(holdsIt) ?? null;
}

/** Show the wanted flight, with the newest data. */
async function showFlight() {
  const request = ++requests;
  const row = rowOf(flightId);
  const outcomes = panes.map((_, runIndex) => row?.outcomes[runIndex] ?? null);
  let problem = row ? "" : `This page has no flight ${flightId}. Choose one from the list.`;
  const recordings = await Promise.all(
    outcomes.map((outcome, runIndex) => outcome && loadRecording(runIndex, outcome)),
  ).catch((error) => {
    if (!(error instanceof NoAnswer)) throw error;
    problem = NEEDS_THE_COMMAND;
    return [];
  });
  // Either a later request has taken over, or what is shown is the best that there is.
  if (request !== requests || (problem && shownId === flightId)) return;
  const instruction = recordings.find(Boolean)?.timeline.instruction;
  const heading = { id: row?.id ?? flightId, instruction };
  panes.forEach((pane, n) => pane.setFlight(outcomes[n], recordings[n] ?? null, heading));
  setText(byId("title"), heading.id);
  setText(byId("instruction"), instruction ?? problem);
  byId("panes").hidden = !row;
  list.mark(row);
  // The time is read only now, since the user may have changed it while the data was loading.
  const timeS = shownId === flightId ? player.timeS : wantedTimeS;
  shownId = flightId;
  player.seek(isFollowing ? newestTimeS() : timeS);
}

/**
 * Return the time that following shows. In the air that is the last step's and not the last
 * tick's, whose step is yet to come and would replace the one that the user has paused on.
 */
function newestTimeS() {
  const [{ outcome, timeline }] = panes;
  return outcome?.status === "flying" ? (timeline?.steps.at(-1)?.t ?? 0) : Infinity;
}

function showAddress() {
  if (shownId !== flightId) return;
  const address = addressOf(flightId, player.timeS);
  byId("link", HTMLAnchorElement).href = address;
  if (player.isPlaying) return;
  // An address that names no flight follows the run, also after a reload.
  const wanted = isFollowing ? "" : address;
  if (location.hash !== wanted) history.replaceState(null, "", wanted || location.pathname);
}

function openAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  if (IS_LIVE && !asked.has("flight")) return follow();
  player.pause();
  setFollowing(false);
  flightId = asked.get("flight") ?? index.rows[0].id;
  wantedTimeS = Number(asked.get("t"));
  shownId = null;
  return showFlight();
}

/** @param {boolean} follows */
function setFollowing(follows) {
  isFollowing = follows;
  byId("follow").ariaPressed = String(follows);
}

function stopFollowing() {
  if (!isFollowing) return;
  setFollowing(false);
  // The page may have been about to move on to another flight.
  flightId = shownId ?? flightId;
  showFlight();
  showAddress();
}

function follow() {
  player.pause();
  setFollowing(true);
  flightId = flightToFollow();
  return showFlight();
}

/** Return a flight that is in the air, or else the one that is wanted now. */
function flightToFollow() {
  const rows = [rowOf(flightId), ...index.rows];
  const flying = rows.find((row) => row?.outcomes[0]?.status === "flying");
  return (flying ?? rows[0] ?? index.rows[0]).id;
}

/**
 * Go to the step of the dot or the cross that was clicked. A finger may miss it by a little.
 * @param {PointerEvent} event
 */
function goToNearestMark({ target, clientX, clientY }) {
  const plot = target instanceof Element ? target.closest("svg") : null;
  const marks = [...(plot?.querySelectorAll("[data-time]") ?? [])].map((mark) => {
    const { x, y, width, height } = mark.getBoundingClientRect();
    const gapPx = Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
    return { gapPx, timeS: Number(mark.getAttribute("data-time")) };
  });
  const [nearest] = marks.sort((a, b) => a.gapPx - b.gapPx);
  if (nearest && nearest.gapPx <= REACH_PX) player.goTo(nearest.timeS);
}

async function pollUntilTheRunEnds() {
  for (let failures = 0; failures < POLLS_BEFORE_GIVING_UP;) {
    await sleep(POLL_MS);
    try {
      index = await loadIndex();
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      failures += 1;
      continue;
    }
    failures = 0;
    list.update(index);
    // A flight's end is shown before the page moves on.
    if (isFollowing && panes[0].outcome?.status !== "flying") flightId = flightToFollow();
    await showFlight();
  }
  stopFollowing();
  setText(byId("command"), index.command ?? "");
  byId("ended").hidden = false;
  byId("follow").hidden = true;
}

setChildren(
  byId("panes"),
  panes.map((pane) => pane.element),
);
const legend = index.runs.map((run, runIndex) => `${runLetter(runIndex)}: ${run.name}`);
setChildren(byId("legend"), legend.length > 1 ? legend.map((line) => html("p", {}, line)) : []);
setChildren(
  byId("notes"),
  index.notes.map((note) => html("p", {}, note)),
);
byId("chooser", HTMLDetailsElement).open = !isNarrow();
byId("follow").hidden = !IS_LIVE;
byId("follow").addEventListener("click", () => (isFollowing ? stopFollowing() : follow()));
byId("panes").addEventListener("pointerup", goToNearestMark);
// Whoever opens a prompt or selects a reply wants to read it, so the next step must not replace it.
for (const type of ["pointerdown", "click", "wheel"]) {
  byId("panes").addEventListener(type, ({ target }) => {
    const reads = type === "wheel" ? "details[open]" : ".calls";
    if (target instanceof Element && target.closest(reads)) stopFollowing();
  });
}
addEventListener("hashchange", openAddress);

await openAddress();
if (IS_LIVE) pollUntilTheRunEnds();
