// The tab's episodes and its selection, with undo and redo.
// A state is never changed. An edit makes a new one, which shares the episodes that it left alone.

/** @import { Draft, Stored } from "./data.js" */
import { TARGET, itemAt } from "./items.js";

/**
 * @typedef {object} State
 * @property {Draft[]} drafts
 * @property {number} index Of the open episode.
 * @property {string} key Of the selected item.
 * @property {Stored} source The file that these episodes came from, as it was last read or saved.
 *   Undoing a reload goes back to the older source, so a save then meets the conflict again.
 */

const MOST_STEPS = 500;

/**
 * @param {Stored} source
 * @returns {State}
 */
export function stateOf({ episodes, revision }, index = 0) {
  const drafts = episodes.map((episode) => ({ episode, setAside: {} }));
  return { drafts, index, key: TARGET, source: { episodes, revision } };
}

export class History {
  /** @type {State[]} */
  past = [];
  /** @type {State[]} */
  future = [];
  /** @type {unknown} */
  #gesture;

  /**
   * @param {State} state
   * @param {() => void} changed
   */
  constructor(state, changed) {
    this.state = state;
    this.changed = changed;
  }

  get draft() {
    return this.state.drafts[this.state.index];
  }

  get episode() {
    return this.draft.episode;
  }

  get episodes() {
    return this.state.drafts.map((draft) => draft.episode);
  }

  get item() {
    return itemAt(this.episode, this.state.key);
  }

  /**
   * Open another episode or select another item, which is not a step to undo.
   * @param {{ index?: number, key: string }} selection
   */
  select(selection) {
    this.#gesture = undefined;
    this.state = { ...this.state, ...selection };
    this.changed();
  }

  /**
   * Take a step that can be undone.
   * @param {Partial<State>} changes
   * @param {unknown} [gesture] Steps in a row with one gesture, such as a drag, are one step.
   */
  commit(changes, gesture) {
    if (gesture === undefined || gesture !== this.#gesture) {
      this.past = [...this.past.slice(-MOST_STEPS), this.state];
    }
    this.#gesture = gesture;
    this.future = [];
    this.state = { ...this.state, ...changes };
    this.changed();
  }

  /**
   * Change a copy of the open episode. If `change` throws, nothing has changed.
   * @param {(draft: Draft) => string | void} change It may return the key of the item to select.
   * @param {unknown} [gesture]
   * @param {Draft} [from] The draft to copy, if it is not the present one.
   */
  edit(change, gesture, from = this.draft) {
    const draft = structuredClone(from);
    const key = change(draft) ?? this.state.key;
    if (JSON.stringify(draft) === JSON.stringify(this.draft)) return this.changed();
    this.commit({ drafts: this.state.drafts.with(this.state.index, draft), key }, gesture);
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  /**
   * @param {State[]} from
   * @param {State[]} to
   */
  #travel(from, to) {
    const state = from.pop();
    if (!state) return;
    to.push(this.state);
    this.#gesture = undefined;
    this.state = state;
    this.changed();
  }
}
