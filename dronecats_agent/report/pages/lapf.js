// Puts in the frames of LAPF's steps, or says why one is missing.

import { frameImage } from "../../web/frames.js";

for (const place of document.querySelectorAll("[data-frame]")) {
  place.replaceWith(frameImage(place.getAttribute("data-frame") || null, "The downward frame"));
}
