// What the server knows about maps and assets. Each answer is asked for once.

/** @import { MapView, Outline, Placed, Session } from "./data.js" */
import { call } from "../../web/server.js";

/**
 * What is drawn for a map that cannot be read. The checks say what is wrong with it.
 * @type {MapView}
 */
const UNKNOWN_MAP = { ground: "#777", origin: null, shapes: [], fixtures: {} };

export class Catalogue {
  /** @type {Map<string, Promise<MapView>>} */
  #maps = new Map();
  /** @type {Map<string, Outline | null>} */
  #outlines = new Map();

  /**
   * @param {Session} session
   * @param {() => void} outlineArrived
   */
  constructor(session, outlineArrived) {
    this.session = session;
    this.outlineArrived = outlineArrived;
  }

  /** @param {string} name */
  map(name) {
    const view =
      this.#maps.get(name) ??
      call("map", { name }).catch(() => {
        this.#maps.delete(name); // the user may mend its file
        return UNKNOWN_MAP;
      });
    this.#maps.set(name, view);
    return /** @type {Promise<MapView>} */ (view);
  }

  /**
   * Return how much lower a map's ground is at one place than at another.
   * @param {string} name
   * @param {number[]} from
   * @param {number[]} to
   */
  async descentM(name, from, to) {
    if (!(await this.map(name)).is_uneven) return 0;
    const { z } = await call("ground", { name, places: [from.slice(0, 2), to.slice(0, 2)] });
    return Math.round((z[1] - z[0]) * 100) / 100;
  }

  /**
   * Return a prop's outline round the origin, or null while that is not known.
   * @param {Placed} prop
   */
  outline({ asset, scale, colour }) {
    const key = JSON.stringify([asset, scale, colour]);
    if (!this.#outlines.has(key)) {
      this.#outlines.set(key, null);
      call("outline", { asset, scale, colour }).then(
        (outline) => {
          this.#outlines.set(key, outline);
          if (asset) this.session.shapes.boxes[asset] = outline.box;
          this.outlineArrived();
        },
        () => {}, // it stays a plain disc, and the checks say what is wrong with it
      );
    }
    return this.#outlines.get(key) ?? null;
  }

  /**
   * Return where one of the map's actors is.
   * @param {string} mapName
   * @param {string} name
   * @returns {Promise<number[]>}
   */
  async actorPosition(mapName, name) {
    if (this.session.actors) return (await call("locate", { name })).position;
    const { fixtures } = await this.map(mapName);
    if (Object.hasOwn(fixtures, name)) return fixtures[name];
    throw new Error(`The map has no actor ${name}. Choose one that the field suggests.`);
  }
}
