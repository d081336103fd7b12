// Frames on a page: marks on them, and what is said in place of one that is missing.

import { html, svg } from "./dom.js";

/** Image points run from 0 to this, both across and down. */
export const POINT_SCALE = 1000;
const DRAWN_WIDTH = 1280; // so that marks keep their size, whatever the camera's resolution

/** The coordinates in which one camera's frames and their marks are drawn. */
export class FrameArea {
  /** @param {number[]} sizePx The frame's width and height. */
  constructor([widthPx, heightPx]) {
    this.width = DRAWN_WIDTH;
    this.height = (DRAWN_WIDTH * heightPx) / widthPx;
    this.viewBox = `0 0 ${this.width} ${this.height}`;
  }

  /** @param {number[]} point An image point. */
  at([x, y]) {
    return [(x * this.width) / POINT_SCALE, (y * this.height) / POINT_SCALE];
  }

  image() {
    return svg("image", { width: this.width, height: this.height, preserveAspectRatio: "none" });
  }

  /** @param {number[]} box Left, top, right and bottom, as image points. */
  box(box) {
    const [x, y] = this.at(box.slice(0, 2));
    const [right, bottom] = this.at(box.slice(2));
    return svg("rect", { x, y, width: right - x, height: bottom - y, class: "box" });
  }

  /** @param {number[]} point */
  cross(point) {
    const d = `M${this.at(point)}m-22 0h14m16 0h14m-22 -22v14m0 16v14`;
    return svg("path", { d, class: "point" });
  }

  /** @param {number[]} point */
  diamond(point) {
    const d = `M${this.at(point)}m-30 0l30 -30l30 30l-30 30z`;
    return svg("path", { d, class: "point proposed" });
  }
}

/**
 * Say why a frame cannot be shown.
 * @param {string | null} url It is null if the run had no such file when the page was written.
 */
export function whyMissing(url) {
  if (!url) return "This frame is missing from the run's folder.";
  if (url.startsWith("data:")) return "This frame's file is damaged.";
  return (
    `The frame ${decodeURIComponent(url)} is not beside this page. ` +
    "Move the page back, or write it again with dronecats replay."
  );
}

/**
 * Return a frame as an image. If it cannot be loaded, words that say why take its place.
 * @param {string | null} url
 * @param {string} alt
 */
export function frameImage(url, alt) {
  const words = html("p", { class: "missing-frame" }, whyMissing(url));
  if (!url) return words;
  const image = html("img", { alt, loading: "lazy", src: url });
  image.addEventListener("error", () => image.replaceWith(words));
  return image;
}
