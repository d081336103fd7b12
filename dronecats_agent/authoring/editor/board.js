// The map from above: panning, zooming, and turning the pointer's moves into clicks and drags.

/** @import { Episode, MapView } from "./data.js" */
/** @import { Style } from "./drawing.js" */
/** @import { Item } from "./items.js" */
import { byId, setChildren, svg } from "../../web/dom.js";
import { points, squareAround, viewBox } from "../../web/plan.js";
import { draw, handleOf, stacked } from "./drawing.js";
import { distance } from "./parts.js";

/**
 * Places are north and east, in metres.
 * @typedef {object} Listener
 * @property {(place: number[], item: Item | undefined) => void} clicked
 * @property {(item: Item) => (offset: number[]) => void} beginMove
 * @property {(item: Item) => (yawDeg: number) => void} beginTurn
 */

const [LEAST_SPAN_M, MOST_SPAN_M] = [4, 20_000];
const RADII_IN_VIEW = 14;
// How far from a small thing a press still takes it, and how far a press moves before it is a drag.
const MOUSE = { reachPx: 12, slipPx: 3 };
const FINGER = { reachPx: 22, slipPx: 10 };

export class Board {
  #picture = byId("board", SVGSVGElement);
  #centre = [0, 0];
  #spanM = 70;
  /** @type {{ episode: Episode, selected: Item } | null} */
  #shown = null;

  /**
   * @param {Style} style
   * @param {Listener} listener
   */
  constructor(style, listener) {
    this.style = style;
    this.listener = listener;
    this.#picture.addEventListener("pointerdown", (event) => this.#press(event));
    this.#picture.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#zoom(Math.exp(event.deltaY / 600), this.#placeOf(event));
    });
    byId("zoom-in").addEventListener("click", () => this.#zoom(1 / 1.6));
    byId("zoom-out").addEventListener("click", () => this.#zoom(1.6));
    byId("fit").addEventListener("click", () => this.fit());
    new ResizeObserver(() => this.redraw()).observe(this.#picture);
  }

  /** @param {MapView} map */
  showMap({ ground, shapes }) {
    this.#picture.style.background = ground;
    const polygons = shapes.map((each) =>
      svg("polygon", { points: points(each.points), fill: each.colour }),
    );
    setChildren(byId("scenery", SVGGElement), polygons);
  }

  /**
   * @param {Episode} episode
   * @param {Item} selected
   */
  show(episode, selected) {
    this.#shown = { episode, selected };
    this.redraw();
  }

  redraw() {
    this.#picture.setAttribute("viewBox", viewBox(this.#centre, this.#spanM));
    if (!this.#shown) return;
    const shapes = draw(this.#shown.episode, this.#shown.selected, this.style, this.#pixelM);
    setChildren(byId("items", SVGGElement), shapes);
  }

  /** Bring the starts and the goals into view. */
  fit() {
    if (!this.#shown) return;
    const { starts, target, stages = [], limits } = this.#shown.episode;
    const { centre, sideM } = squareAround(
      [...starts, ...stages, target].map((each) => each.position),
    );
    const radiusM = Math.abs(limits?.radius_m || this.style.usualLimits.radius_m);
    this.#centre = centre;
    this.#spanM = Math.max(1.4 * sideM, RADII_IN_VIEW * radiusM);
    this.redraw();
  }

  /**
   * Pan to a place, unless it is in view.
   * @param {number[]} position
   */
  reveal([north, east]) {
    if (distance([north, east], this.#centre) < this.#spanM / 2) return;
    this.#centre = [north, east];
    this.redraw();
  }

  get #pixelM() {
    return this.#spanM / (Math.min(this.#picture.clientWidth, this.#picture.clientHeight) || 1);
  }

  /**
   * @param {number} factor Above 1 shows more.
   * @param {number[]} fixed The place that stays where it is on the screen.
   */
  #zoom(factor, fixed = this.#centre) {
    const spanM = Math.min(MOST_SPAN_M, Math.max(LEAST_SPAN_M, this.#spanM * factor));
    const share = spanM / this.#spanM;
    this.#centre = fixed.map((value, axis) => value + (this.#centre[axis] - value) * share);
    this.#spanM = spanM;
    this.redraw();
  }

  /** @param {MouseEvent} event */
  #placeOf({ clientX, clientY }) {
    const toMap = this.#picture.getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toMap);
    return [-y, x];
  }

  /**
   * Return the item whose centre is nearest, if that is within reach, or else the one that was hit.
   * Of those in one place, the selected one comes first, and then the top one.
   * @param {number[]} place
   * @param {number} reachM
   * @param {EventTarget | null} hit
   */
  #itemAt(place, reachM, hit) {
    if (!this.#shown) return undefined;
    const { episode, selected } = this.#shown;
    const items = [selected, ...stacked(episode).reverse()];
    const gapM = (/** @type {Item} */ item) => distance(place, item.position);
    const near = items.filter((item) => gapM(item) <= reachM).sort((a, b) => gapM(a) - gapM(b));
    return (
      near[0] ?? items.find((item) => hit instanceof SVGElement && item.key === hit.dataset.key)
    );
  }

  /**
   * Return what a drag does with each place that it passes.
   * @param {number[]} from
   * @param {Item | undefined} item
   * @param {boolean} turns
   * @returns {(place: number[]) => void}
   */
  #beginDrag(from, item, turns) {
    if (item && turns) {
      const turn = this.listener.beginTurn(item);
      const [north, east] = item.position;
      return (to) => turn(Math.round((Math.atan2(to[1] - east, to[0] - north) * 180) / Math.PI));
    }
    if (item && !item.placed?.actor) {
      const move = this.listener.beginMove(item);
      return (to) => move(to.map((value, axis) => value - from[axis]));
    }
    return (to) => {
      this.#centre = this.#centre.map((value, axis) => value + from[axis] - to[axis]);
      this.redraw();
    };
  }

  /** @param {PointerEvent} down */
  #press(down) {
    if (!down.isPrimary || down.button !== 0 || !this.#shown) return;
    const { reachPx, slipPx } = down.pointerType === "mouse" ? MOUSE : FINGER;
    const from = this.#placeOf(down);
    const { selected } = this.#shown;
    const item = this.#itemAt(from, reachPx * this.#pixelM, down.target);
    const handle = handleOf(selected, this.#pixelM);
    const turns = handle !== undefined && distance(from, handle) <= reachPx * this.#pixelM;
    /** @type {((place: number[]) => void) | null} */
    let drag = null;
    const over = new AbortController();
    /**
     * @param {"pointermove" | "pointerup" | "pointercancel"} type
     * @param {(event: PointerEvent) => void} listener
     */
    const on = (type, listener) => {
      const ifSamePointer = (/** @type {PointerEvent} */ event) => {
        if (event.pointerId === down.pointerId) listener(event);
      };
      this.#picture.addEventListener(type, ifSamePointer, { signal: over.signal });
    };
    this.#picture.setPointerCapture(down.pointerId);
    on("pointermove", (event) => {
      const movedPx = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
      if (movedPx > slipPx) drag ??= this.#beginDrag(from, turns ? selected : item, turns);
      drag?.(this.#placeOf(event));
    });
    on("pointercancel", () => over.abort());
    on("pointerup", () => {
      over.abort();
      if (!drag) this.listener.clicked(from, item);
    });
  }
}
