// What a click or a drag on the map does.

/** @import { Listener } from "./board.js" */
/** @import { Catalogue } from "./catalogue.js" */
/** @import { Episode, Session } from "./data.js" */
/** @import { History } from "./history.js" */
import { byId } from "../../web/dom.js";
import { addStart, addWaypoint, changeItem, lowerItem, moveItem, placeStarts } from "./changes.js";
import { turnable } from "./drawing.js";
import { TARGET, itemAt } from "./items.js";
import { reporting } from "./status.js";

/** @param {number[]} place */
function toCentimetres(place) {
  return place.map((value) => Math.round(value * 100) / 100);
}

/**
 * @param {History} history
 * @param {Session} session
 * @param {Catalogue} catalogue
 * @returns {Listener}
 */
export function mapTools(history, { shapes, assets }, catalogue) {
  /**
   * @param {Episode} episode
   * @param {"props" | "stages"} list
   * @param {string} wanted An asset that stands on its origin. If AirSim lacks it, a cube is used.
   * @param {number[]} place
   */
  function add(episode, list, wanted, place) {
    const asset = assets.includes(wanted) ? wanted : "Cube";
    const down = episode.starts[0].position[2] - (asset === wanted ? 0 : 0.5);
    return `${list}/${(episode[list] ??= []).push({ asset, position: [...place, down] }) - 1}`;
  }

  /** @type {Record<string, (episode: Episode, place: number[]) => string>} */
  const tools = {
    start: placeStarts,
    target(episode, place) {
      if (episode.target.actor) throw new Error("A map's own actor cannot be moved.");
      return moveItem(episode, itemAt(episode, TARGET), place, shapes);
    },
    drone: (episode, place) => addStart(episode, [...place, episode.starts[0].position[2]]),
    prop: (episode, place) => add(episode, "props", "tree", place),
    stage: (episode, place) => add(episode, "stages", "bin", place),
    waypoint: (episode, place) => addWaypoint(episode, itemAt(episode, history.state.key), place),
    anchor(episode, place) {
      const count = (episode.anchors ??= []).push([...place, episode.target.position[2]]);
      return `anchors/${count - 1}`;
    },
  };

  /**
   * On uneven ground, give items that have just been moved the height above it that they had.
   * @param {Record<string, number[]>} formerPlaces By the items' keys.
   * @param {unknown} gesture That of the move, so that both are one step to undo.
   */
  async function followGround(formerPlaces, gesture) {
    const { draft } = history;
    const keys = Object.keys(formerPlaces);
    const descentsM = await Promise.all(
      keys.map((key) =>
        catalogue.descentM(
          draft.episode.map,
          formerPlaces[key],
          itemAt(draft.episode, key).position,
        ),
      ),
    );
    if (history.draft !== draft || !descentsM.some(Boolean)) return;
    history.edit(({ episode }) => {
      keys.forEach((key, n) => lowerItem(episode, itemAt(episode, key), descentsM[n], shapes));
    }, gesture);
  }

  /**
   * Return the places whose ground a tool took for that of the items which it moved or added.
   * @param {string} tool
   * @param {Episode} before
   * @returns {Record<string, number[]>}
   */
  function formerPlacesOf(tool, { starts, target }) {
    const { key, index, placed } = history.item;
    if (tool === "start")
      return Object.fromEntries(starts.map((s, n) => [`starts/${n}`, s.position]));
    if (tool === "anchor") return {};
    if (tool === "target") return { [key]: target.position };
    if (tool !== "waypoint" || !placed) return { [key]: starts[0].position };
    return { [key]: placed.motion?.waypoints[index - 1] ?? placed.position };
  }

  // Each move of a drag starts again from the episode as it was when the drag began.
  return {
    clicked: reporting(async (place, item) => {
      const tool = String(new FormData(byId("tools", HTMLFormElement)).get("tool"));
      const before = history.draft;
      if (tool in tools)
        history.edit(({ episode }) => tools[tool](episode, toCentimetres(place)), before);
      else if (item) history.select({ key: item.key });
      if (history.draft !== before)
        await followGround(formerPlacesOf(tool, before.episode), before);
    }),

    beginMove({ key, position }) {
      history.select({ key });
      const before = history.draft;
      return (offset) => {
        const place = toCentimetres(offset.map((by, axis) => position[axis] + by));
        history.edit(
          ({ episode }) => moveItem(episode, itemAt(episode, key), place, shapes),
          before,
          before,
        );
        reporting(followGround)({ [key]: position }, before);
      };
    },

    beginTurn({ key }) {
      const before = history.draft;
      return (yawDeg) => {
        const turn = (/** @type {Episode} */ episode) => {
          const item = itemAt(episode, key);
          changeItem(episode, item, shapes, () =>
            Object.assign(turnable(item) ?? {}, { yaw_deg: yawDeg }),
          );
        };
        history.edit(({ episode }) => turn(episode), before, before);
      };
    },
  };
}
