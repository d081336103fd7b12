// The side panel: the forms of the episode and of the selected item, and the list of items.

/** @import { Catalogue } from "./catalogue.js" */
/** @import { Draft, Session } from "./data.js" */
/** @import { Value } from "./form.js" */
/** @import { History } from "./history.js" */
/** @import { Item } from "./items.js" */
import { byId, setOptions, setText } from "../../web/dom.js";
import { call } from "../../web/server.js";
import * as changes from "./changes.js";
import * as fields from "./fields.js";
import { Form, setAt } from "./form.js";
import { describe, itemAt, itemsOf } from "./items.js";
import { round } from "./parts.js";
import { reporting } from "./status.js";

const HOVER_M = 1.5;

export class Panel {
  #list = byId("item-list", HTMLSelectElement);

  /**
   * @param {Session} session
   * @param {History} history
   * @param {Catalogue} catalogue
   */
  constructor(session, history, catalogue) {
    this.session = session;
    this.history = history;
    this.catalogue = catalogue;
    const limitFields = fields.LIMIT_FIELDS.map((field) => ({
      ...field,
      usual: session.limits[field.path.replace("limits.", "")] ?? "never",
    }));
    const editEpisode = this.#editEpisode.bind(this);
    this.about = new Form("about", fields.EPISODE_FIELDS, editEpisode);
    this.limits = new Form("limits", limitFields, editEpisode);
    this.conditions = new Form("conditions", fields.CONDITION_FIELDS, editEpisode);
    this.others = new Form("others", fields.OTHER_FIELDS, editEpisode);
    this.itemForm = new Form("item", fields.ITEM_FIELDS, this.#editItem.bind(this));
    this.about.offer("task", session.tasks);
    this.conditions.offer("weather", ["clear", "rain"]);
    this.itemForm.offer("colour", ["", ...session.colours]);
    setOptions(byId("assets", HTMLDataListElement), session.assets);
    this.#list.addEventListener("change", () => history.select({ key: this.#list.value }));
    const buttons = {
      remove: () => this.#change(changes.remove),
      earlier: () => this.#change(changes.moveStageEarlier),
      swap: () => this.#change(({ episode }, item) => changes.swapWithTarget(episode, item)),
      "take-pose": () => this.#takePose(),
    };
    for (const [id, action] of Object.entries(buttons)) {
      byId(id).addEventListener("click", reporting(action));
    }
  }

  show() {
    const { episode, item } = this.history;
    this.about.offer("map", [...new Set([...this.session.maps, episode.map])]);
    for (const form of [this.about, this.limits, this.conditions, this.others]) form.show(episode);
    const items = itemsOf(episode);
    const keys = items.map((each) => each.key);
    setOptions(this.#list, keys, items.map(describe));
    this.#list.value = item.key;
    setText(byId("chosen"), item.name);
    this.itemForm.show({ ...(item.start ?? item.placed), position: item.position }, item);
    byId("remove").hidden = !changes.canRemove(episode, item);
    byId("swap").hidden = item.kind !== "prop" && item.kind !== "stage";
    byId("earlier").hidden = item.kind !== "stage" || item.index === 0;
    byId("take-pose").hidden = !(this.session.actors && item.start);
  }

  /**
   * Make a change to the selected item.
   * @param {(draft: Draft, item: Item) => string | void} change
   * @param {unknown} [gesture]
   */
  #change(change, gesture) {
    const { key } = this.history.item;
    this.history.edit((draft) => change(draft, itemAt(draft.episode, key)), gesture);
  }

  /**
   * Wait for the server, and then make a change to the item that was selected before the wait.
   * @template Answer
   * @param {Promise<Answer>} answer
   * @param {(draft: Draft, item: Item, answer: Answer) => void} change
   */
  async #changeWith(answer, change) {
    const { index, key } = this.history.state;
    const { id } = this.history.episode;
    const given = await answer;
    if (this.history.episodes[index]?.id !== id)
      throw new Error("The episode has changed. Try again.");
    this.history.select({ index, key });
    this.#change((draft, item) => change(draft, item, given));
  }

  /**
   * @param {string} path
   * @param {Value} value
   * @param {unknown} [gesture]
   */
  #editEpisode(path, value, gesture) {
    if (path === "map") return this.#setMap(String(value));
    return this.history.edit((draft) => {
      if (path === "task") changes.setTask(draft, String(value));
      else setAt(draft.episode, path, value);
    }, gesture);
  }

  /**
   * Change the map. The episode keeps its place relative to the map's origin and ground.
   * @param {string} name
   */
  #setMap(name) {
    const maps = Promise.all([
      this.catalogue.map(this.history.episode.map),
      this.catalogue.map(name),
    ]);
    return this.#changeWith(maps, (draft, _, [{ origin: from }, { origin: to }]) => {
      draft.episode.map = name;
      const offset = from && to?.map((value, axis) => value - from[axis]);
      if (offset) changes.moveAll(draft, offset);
    });
  }

  /**
   * @param {string} path
   * @param {Value} value
   * @param {unknown} [gesture]
   */
  #editItem(path, value, gesture) {
    const { shapes } = this.session;
    if (path === "actor") return this.#setActor(String(value ?? ""));
    if (path === "asset" && !value)
      throw new Error("Asset cannot be empty, so it was left as it was.");
    return this.#change((draft, item) => {
      if (path === "asset" && item.placed) {
        const placed = item.placed.actor ? changes.leaveActor(draft, item) : item.placed;
        const setAsset = () => changes.setAsset(placed, String(value), shapes);
        return changes.changeItem(draft.episode, { ...item, placed }, shapes, setAsset);
      }
      const record = path.startsWith("position") ? item : (item.start ?? item.placed);
      return changes.changeItem(draft.episode, item, shapes, () => setAt(record, path, value));
    }, gesture);
  }

  /** @param {string} name If it is empty, the goal becomes what it was before. */
  #setActor(name) {
    if (name) {
      const position = this.catalogue.actorPosition(this.history.episode.map, name);
      return this.#changeWith(position, (draft, item, found) =>
        changes.takeActor(draft, item, name, found.map(round)),
      );
    }
    return this.#change((draft, item) => {
      if (item.placed?.actor) changes.leaveActor(draft, item);
    });
  }

  #takePose() {
    const pose = call("locate", { name: `Drone${this.history.item.index + 1}` });
    return this.#changeWith(
      pose,
      ({ episode }, { index }, { position, yaw_deg: yawDeg, landed }) => {
        const [north, east, down] = position;
        const ground = [north, east, landed ? down : down + HOVER_M];
        episode.starts[index] = { position: ground.map(round), yaw_deg: Math.round(yawDeg) };
      },
    );
  }
}
