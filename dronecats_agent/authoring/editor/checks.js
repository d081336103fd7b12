// The first frames of the open episode, and what is wrong with it.

/** @import { Episode } from "./data.js" */
import { byId, html, setChildren, svg } from "../../web/dom.js";
import { FrameArea } from "../../web/frames.js";
import { call } from "../../web/server.js";
import { messageOf } from "./status.js";

/** @typedef {{ problems: string[], frames: { url: string, box: number[] | null }[] }} Checked */

const WAIT_FOR_MORE_EDITS_MS = 200;
const FRAME = new FrameArea([1280, 720]);

/**
 * @param {string[]} lines
 * @param {"pending" | "good" | "bad"} state While it is pending, the old frames are greyed.
 */
function say(lines, state) {
  setChildren(
    byId("checks"),
    lines.map((line) => html("li", { class: state }, line)),
  );
  byId("frames").ariaBusy = String(state === "pending");
}

export class Checker {
  #timer = 0;
  #requests = 0;

  /**
   * @param {boolean} isOnAirSim There a check moves the drone, so it runs only when asked for.
   * @param {() => { episode: Episode, episodes: Episode[] }} current
   */
  constructor(isOnAirSim, current) {
    this.isOnAirSim = isOnAirSim;
    this.current = current;
    if (isOnAirSim) byId("fly").textContent = "Check in AirSim (moves the drone)";
    byId("fly").addEventListener("click", () => {
      say(["Flying…"], "pending");
      this.#check(true);
    });
  }

  /** Take back what was said about the episode, and soon check it again. */
  outdate() {
    this.#requests += 1;
    clearTimeout(this.#timer);
    say([this.isOnAirSim ? "Not checked in AirSim yet." : "Checking…"], "pending");
    if (!this.isOnAirSim)
      this.#timer = setTimeout(() => this.#check(false), WAIT_FOR_MORE_EDITS_MS);
  }

  /** @param {boolean} fly Whether the oracle tries the episode too. */
  async #check(fly) {
    clearTimeout(this.#timer);
    const request = ++this.#requests;
    const { episode, episodes } = this.current();
    const others = episodes.filter((other) => other !== episode);
    const partners = others.filter((other) => other.pair && other.pair === episode.pair);
    const otherIds = others.map((other) => other.id);
    /** @type {Checked} */
    const { problems, frames } = await call("preview", {
      episode,
      partners,
      other_ids: otherIds,
      fly,
    }).catch((error) => ({ problems: [messageOf(error)], frames: [] }));
    if (request !== this.#requests) return;
    if (problems.length) say(problems, "bad");
    else say([fly ? "Valid, and the oracle solves it." : "The layout is valid."], "good");
    const pictures = frames.map(({ url, box }) => {
      const image = FRAME.image();
      image.setAttribute("href", url);
      return svg("svg", { viewBox: FRAME.viewBox }, image, box && FRAME.box(box));
    });
    setChildren(byId("frames"), pictures);
  }
}
