// One run's side of the page. It is updated in place, so that a refresh undoes nothing.

/** @import { Backdrop, Outcome, Run, Timeline } from "./data.js" */
import { html, setChildren, setText } from "../../../web/dom.js";
import { CallView } from "./call.js";
import { DistanceChart } from "./chart.js";
import { DRONE_COLOURS } from "./flight.js";
import { FlightMap } from "./map.js";
import { fullVerdict } from "./outcome.js";
import { DroneView } from "./view.js";

/** @typedef {{ timeline: Timeline, backdrop: Backdrop }} Recording */

export class Pane {
  #about = html("p", { class: "faint" });
  #verdict = html("p", { class: "outcome" });
  #frames = html("div", { class: "views" });
  #calls = html("div", { class: "card calls" });
  #map = new FlightMap();
  #chart = new DistanceChart();
  /** @type {DroneView[]} */
  #views = [];
  /** @type {Map<string, CallView>} */
  #callViews = new Map(); // by title
  /** @type {Outcome | null} */
  outcome = null;
  /** @type {Timeline | null} */
  timeline = null;

  /**
   * @param {Run} run
   * @param {string} name The run's, after its letter in a comparison.
   * @param {(url: string | null) => string} whyMissing
   */
  constructor(run, name, whyMissing) {
    this.run = run;
    this.whyMissing = whyMissing;
    const title = html("p", {}, html("b", {}, name), html("span", { class: "faint" }, run.setting));
    this.element = html(
      "section",
      { class: "pane" },
      html("header", {}, title, this.#about, this.#verdict),
      this.#frames,
      html("h3", { class: "owner" }, name),
      this.#calls,
      html("div", { class: "plots" }, this.#map.element, this.#chart.element),
    );
  }

  /**
   * Show another flight, or more of the same one.
   * @param {Outcome | null} outcome
   * @param {Recording | null} recording
   * @param {{ id: string, instruction?: string }} heading What the page says above all panes.
   */
  setFlight(outcome, recording, heading) {
    const timeline = recording?.timeline ?? null;
    const isSameFlight = this.timeline !== null && outcome?.id === this.outcome?.id;
    const hasChanged = timeline !== this.timeline;
    this.outcome = outcome;
    this.timeline = timeline;
    this.#verdict.className = `outcome ${outcome?.status}`;
    setText(this.#verdict, fullVerdict(outcome));
    const about = [
      outcome && outcome.id !== heading.id && `Flight ${outcome.id}.`,
      timeline &&
        timeline.instruction !== heading.instruction &&
        `In this run the instruction was: ${timeline.instruction}`,
      this.run.withholds_instruction && "The pilot was not given the instruction.",
    ];
    setText(this.#about, about.filter(Boolean).join(" "));
    this.element.classList.toggle("empty", !recording);
    if (!recording || !hasChanged) return;
    this.#map.draw(recording.timeline, recording.backdrop);
    this.#chart.draw(recording.timeline);
    if (!isSameFlight) this.#makeViews(recording.timeline);
  }

  /** @param {number} timeS */
  show(timeS) {
    const { timeline } = this;
    if (!timeline) return;
    this.#map.show(timeline, timeS);
    this.#chart.show(timeS);
    const hasEnded = timeS > timeline.end_s && this.outcome?.status !== "flying";
    // An order is shown from when it arrived, and not from when the commander was asked.
    const calls = new Map([["Commander", timeline.orders.findLast((o) => o.reply_t <= timeS)]]);
    for (const view of this.#views) {
      const step = timeline.steps.findLast((each) => each.t <= timeS && view.drone in each.moves);
      view.show(step, timeS, hasEnded ? timeline.end_s : null);
      calls.set(timeline.orders.length ? `Reply for ${view.drone}` : "Reply", step);
    }
    for (const title of calls.keys()) this.#addCallView(title);
    for (const [title, view] of this.#callViews) view.show(calls.get(title), timeline.systems);
    this.#calls.hidden = ![...calls.values()].some(Boolean);
  }

  /** @param {Timeline} timeline */
  #makeViews(timeline) {
    const drones = Object.keys(timeline.tracks);
    const [widthPx, heightPx] = timeline.frame_px;
    this.#views = drones.map((drone, index) => {
      const colour = drones.length > 1 ? DRONE_COLOURS[index] : null;
      return new DroneView(drone, colour, timeline.frame_px, this.whyMissing);
    });
    this.#frames.style.setProperty("--shape", String(widthPx / heightPx));
    setChildren(
      this.#frames,
      this.#views.map((view) => view.element),
    );
  }

  /** @param {string} title */
  #addCallView(title) {
    if (this.#callViews.has(title)) return;
    const view = new CallView(title);
    this.#callViews.set(title, view);
    this.#calls.append(view.element);
  }
}
