// The episode editor. Every edit goes through the history, which then has the page drawn again.

/** @import { Draft, Session } from "./data.js" */
/** @import { State } from "./history.js" */
import { byId, setOptions } from "../../web/dom.js";
import { call } from "../../web/server.js";
import { Board } from "./board.js";
import { Catalogue } from "./catalogue.js";
import { newEpisode } from "./changes.js";
import { Checker } from "./checks.js";
import { finishTyping } from "./form.js";
import { History, stateOf } from "./history.js";
import { TARGET } from "./items.js";
import { Panel } from "./panel.js";
import { Saver } from "./saving.js";
import { messageOf, reporting, tell } from "./status.js";
import { mapTools } from "./tools.js";

/** @type {Session} */
const session = await call("open", {}).catch((error) => {
  tell(`${messageOf(error)}. Mend the file, and reload this page.`, "bad");
  return new Promise(() => {}); // there is nothing to edit, so the rest of this script never runs
});
const chooser = byId("episode", HTMLSelectElement);
const catalogue = new Catalogue(session, () => board.redraw());
const history = new History(stateOf(session), show);
if (!session.episodes.length) history.state.drafts = [await newDraft(session.home)];
const saver = new Saver(session.file, history);
const panel = new Panel(session, history, catalogue);
const checker = new Checker(session.actors !== null, () => history);
const board = new Board(
  { outlineOf: (prop) => catalogue.outline(prop), usualLimits: session.limits },
  mapTools(history, session, catalogue),
);
/** @type {State | undefined} */
let shown;

/** Bring the page up to date with the history. */
function show() {
  const { state, episode, episodes, item } = history;
  const before = shown;
  const formerEpisode = before?.drafts[before.index].episode;
  shown = state;
  setOptions(
    chooser,
    episodes.map((each) => each.id),
  );
  chooser.selectedIndex = state.index;
  byId("undo", HTMLButtonElement).disabled = !history.past.length;
  byId("redo", HTMLButtonElement).disabled = !history.future.length;
  byId("discard", HTMLButtonElement).disabled = episodes.length < 2;
  panel.show();
  board.show(episode, item);
  const isAnotherEpisode =
    before?.index !== state.index || before.drafts.length !== episodes.length;
  if (isAnotherEpisode || formerEpisode?.map !== episode.map) {
    board.fit();
    showMap(episode.map);
  }
  if (before && before.drafts !== state.drafts) saver.showStatus();
  if (before?.drafts !== state.drafts || formerEpisode !== episode) checker.outdate();
}

/** @param {string} name */
async function showMap(name) {
  const map = await catalogue.map(name);
  if (name !== history.episode.map) return;
  board.showMap(map);
  setOptions(byId("actors", HTMLDataListElement), session.actors ?? Object.keys(map.fixtures));
}

/**
 * Return the first id that begins with this and ends in a number, and that no episode has.
 * @param {string} stem
 */
function freeId(stem, number = 1) {
  const taken = new Set(history.episodes.map((episode) => episode.id.toLowerCase()));
  while (taken.has(`${stem}-${number}`.toLowerCase())) number += 1;
  return `${stem}-${number}`;
}

/**
 * @param {string} mapName
 * @returns {Promise<Draft>}
 */
async function newDraft(mapName) {
  const origin = (await catalogue.map(mapName)).origin ?? [0, 0, 0];
  const episode = newEpisode(freeId("episode"), mapName, origin, session.assets.includes("car"));
  episode.target.position[2] += await catalogue.descentM(mapName, origin, episode.target.position);
  return { episode, setAside: {} };
}

/**
 * @param {Draft} draft
 * @param {number} index
 */
function insert(draft, index) {
  history.commit({ drafts: history.state.drafts.toSpliced(index, 0, draft), index, key: TARGET });
}

/** @type {Record<string, (event: MouseEvent) => unknown>} */
const buttons = {
  undo: () => history.undo(),
  redo: () => history.redo(),
  async new() {
    insert(await newDraft(history.episode.map), history.episodes.length);
  },
  duplicate() {
    const copy = structuredClone(history.draft);
    copy.episode.id = freeId(copy.episode.id, 2);
    insert(copy, history.state.index + 1);
  },
  discard(event) {
    if (event.detail > 1) return; // the second half of a double click
    const { drafts, index } = history.state;
    const { id } = history.episode;
    history.commit({
      drafts: drafts.toSpliced(index, 1),
      index: Math.max(index - 1, 0),
      key: TARGET,
    });
    tell(`Not saved. ${id} was removed; Undo brings it back.`);
  },
};
for (const [id, action] of Object.entries(buttons)) {
  byId(id).addEventListener("click", reporting(action));
}
chooser.addEventListener("change", () =>
  history.select({ index: chooser.selectedIndex, key: TARGET }),
);
byId("item-list").addEventListener("change", () => board.reveal(history.item.position));

// A tap does not take the focus from a field, so what was typed would go to the next selection.
addEventListener(
  "pointerdown",
  (event) => {
    if (event.target !== document.activeElement) finishTyping();
  },
  { capture: true },
);

/**
 * Return the id of the button that a key stands for, if there is one.
 * @param {KeyboardEvent} event
 */
function buttonOf({ key, ctrlKey, metaKey, shiftKey, target }) {
  if (ctrlKey || metaKey) {
    return { z: shiftKey ? "redo" : "undo", y: "redo", s: "save" }[key.toLowerCase()];
  }
  const isTyping = target instanceof Element && target.matches("aside :is(input, textarea)");
  return !isTyping && (key === "Delete" || key === "Backspace") ? "remove" : undefined;
}

addEventListener("keydown", (event) => {
  const id = buttonOf(event);
  if (!id || byId("conflict", HTMLDialogElement).open) return;
  event.preventDefault();
  finishTyping();
  if (!byId(id).hidden) byId(id).click();
});

byId("file").textContent = session.file;
show();
document.body.classList.add("ready");
