// What a click or a drag on the map does.

/** @import { Listener } from "./board.js" */
/** @import { Episode, Session } from "./data.js" */
/** @import { History } from "./history.js" */
import { byId } from "../../web/dom.js";
import { addStart, addWaypoint, changeItem, moveItem, placeStarts } from "./changes.js";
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
 * @returns {Listener}
 */
export function mapTools(history, { shapes, assets }) {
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

  // Each move of a drag starts again from the episode as it was when the drag began.
  return {
    clicked: reporting((place, item) => {
      const tool = String(new FormData(byId("tools", HTMLFormElement)).get("tool"));
      if (tool in tools) history.edit(({ episode }) => tools[tool](episode, toCentimetres(place)));
      else if (item) history.select({ key: item.key });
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
