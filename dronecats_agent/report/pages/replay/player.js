// The clock that all panes follow, with its buttons and keys.

/** @import { Pane } from "./pane.js" */
import { byId, setText } from "../../../web/dom.js";
import { TICK_S } from "./flight.js";

const TICKS_PER_S = 8;

export class Player {
  timeS = 0;
  #timer = 0;
  #slider = byId("scrub", HTMLInputElement);

  /**
   * @param {Pane[]} panes
   * @param {{ userActed(): void, moved(): void }} listener
   */
  constructor(panes, listener) {
    this.panes = panes;
    this.listener = listener;
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => this.#step(-1),
      ArrowRight: () => this.#step(1),
      " ": () => this.#playOrPause(),
    };
    byId("back").addEventListener("click", keys.ArrowLeft);
    byId("forward").addEventListener("click", keys.ArrowRight);
    byId("play").addEventListener("click", keys[" "]);
    this.#slider.addEventListener("pointerdown", () => listener.userActed());
    this.#slider.addEventListener("input", () => this.goTo(this.#slider.valueAsNumber));
    // These keys work wherever the focus is. Enter still presses a button, and the up and down
    // arrows still work a filter. Some browsers press a button when the space bar comes up.
    for (const type of /** @type {const} */ (["keydown", "keyup"])) {
      addEventListener(type, (event) => {
        if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        if (type === "keydown") keys[event.key]();
      });
    }
  }

  get isPlaying() {
    return this.#timer !== 0;
  }

  get #timelines() {
    return this.panes.flatMap((pane) => pane.timeline ?? []);
  }

  get #endS() {
    return Math.max(0, ...this.#timelines.map((timeline) => timeline.end_s));
  }

  /**
   * Pause at a time that the user has chosen.
   * @param {number} timeS
   */
  goTo(timeS) {
    this.pause();
    this.listener.userActed();
    this.seek(timeS);
  }

  /**
   * Show the tick that is nearest to a time.
   * @param {number} timeS
   */
  seek(timeS) {
    this.timeS = Math.min(Math.max(Math.round(timeS / TICK_S) * TICK_S || 0, 0), this.#endS);
    this.#slider.max = String(this.#endS);
    this.#slider.valueAsNumber = this.timeS;
    // A step is one call to a pilot, as it is for `verify`. A commander's calls are not steps.
    const counts = this.#timelines.map(
      ({ steps }) => `${steps.filter((step) => step.t <= this.timeS).length} of ${steps.length}`,
    );
    const steps = counts.length ? ` · step ${counts.join(" and ")}` : "";
    setText(byId("link"), `${this.timeS.toFixed(1)} s${steps}`);
    for (const pane of this.panes) pane.show(this.timeS);
    this.listener.moved();
  }

  pause() {
    clearInterval(this.#timer);
    this.#timer = 0;
    setText(byId("play"), "Play");
  }

  /** @param {1 | -1} direction */
  #step(direction) {
    const times = this.#timelines
      .flatMap(({ steps, orders, end_s: endS }) => [
        ...steps.map((step) => step.t),
        ...orders.map((order) => Math.min(Math.ceil(order.reply_t / TICK_S) * TICK_S, endS)),
      ])
      .filter((timeS) => direction * (timeS - this.timeS) > 0);
    const nearest = direction > 0 ? Math.min : Math.max;
    this.goTo(times.length ? nearest(...times) : this.timeS);
  }

  #playOrPause() {
    if (this.isPlaying) return this.goTo(this.timeS);
    this.goTo(this.timeS < this.#endS ? this.timeS : 0);
    setText(byId("play"), "Pause");
    this.#timer = setInterval(() => {
      // At the end of a flight that is still in the air, it waits for more.
      const isFlying = this.panes.some((pane) => pane.outcome?.status === "flying");
      if (this.timeS >= this.#endS && !isFlying) this.pause();
      this.seek(this.timeS + TICK_S);
    }, 1000 / TICKS_PER_S);
  }
}
