// One run's flight: its frames, map, distance chart and words. Text is only ever set as text.

const TICK_S = 0.5;
const DRONE_COLOURS = ["#2f9bf0", "#f08c2e", "#c56be8", "#1fb8a6"];
const SVG_TAGS = new Set(["svg", "g", "image", "rect", "circle", "polygon", "polyline", "path", "text"]);

function make(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const points = (places) => places.map(([north, east]) => `${east},${-north}`).join(" ");
const placed = ([north, east, yaw = 0]) => `translate(${east} ${-north}) rotate(${yaw})`;
const at = (rows, t) => rows[Math.min(Math.round(t / TICK_S), rows.length - 1)];
const latest = (calls, t) => calls.findLast((call) => call.t <= t);
const FAILURES = {
  declared: "Failed: it declared arrival only where that did not count",
  arrived: "Failed: it came inside the radius, but never declared",
  oscillated: "Failed: it turned to and fro",
  grounded: "Failed: it pointed at the target, but never got there",
  never_grounded: "Failed: it saw the target, but never pointed at it",
  timed_out: "Failed: it never saw the target",
  collided: "Failed: it touched something, which this episode forbids",
};
const verdictOf = (flight) =>
  make(
    "span",
    { class: `verdict ${flight?.status}`, title: FAILURES[flight?.failure_mode] ?? "" },
    flight?.failure_mode?.replace("_", " ") ?? flight?.status.replaceAll("_", " ") ?? "not in this run",
  );

class Pane {
  constructor(run, flight, story, backdrop) {
    this.story = story;
    const heading = make("p", {}, make("b", {}, run.name), make("span", { class: "faint" }, run.setting), verdictOf(flight), flight?.error && make("span", {}, flight.error));
    this.element = make("section", { class: "pane" }, heading);
    if (!story) return;
    this.drones = Object.keys(story.tracks);
    this.declarations = story.steps.flatMap(({ t, moves }) =>
      Object.values(moves).filter((move) => move.kind === "finished").map((move) => ({ ...move, t })),
    );
    this.views = make("div", { class: "views" });
    this.talk = make("div", { class: "card talk" });
    const side = make("div", { class: "side" }, this.map(backdrop), story.goal && this.chart());
    this.element.append(make("div", { class: "parts" }, make("div", { class: "seen" }, this.views, this.talk), side));
  }

  map(backdrop) {
    const { story } = this;
    const places = [...(story.goal?.track ?? []), ...Object.values(story.tracks).flat()];
    const ends = (pick) => [0, 1].map((k) => places.reduce((end, place) => pick(end, place[k]), places[0][k]));
    const [low, high] = [ends(Math.min), ends(Math.max)];
    const span = Math.max(high[0] - low[0], high[1] - low[1]) + (story.goal ? 3.5 * story.goal.radius_m : 15);
    const viewBox = [(low[1] + high[1] - span) / 2, -(low[0] + high[0] + span) / 2, span, span].join(" ");
    this.unit = span / 60;
    this.moving = make("g");
    const shapes = (list) => list.map(([outline, fill]) => make("polygon", { points: points(outline), fill, class: "scenery" }));
    const veil = make("rect", { x: -1e5, y: -1e5, width: 2e5, height: 2e5, fill: "#14181d", opacity: 0.45 });
    const ahead = this.drones.map((drone, n) =>
      make("polyline", { points: points(story.tracks[drone]), class: "track", color: DRONE_COLOURS[n], opacity: 0.35 }),
    );
    const svg = make("svg", { viewBox, class: "map", style: `background: ${backdrop.ground}` }, shapes(backdrop.shapes), veil, shapes(story.props), ahead, this.moving);
    return make("figure", { class: "card" }, svg, make("figcaption", {}, `${span.toFixed(0)} m across, north up. Dots are declarations${story.goal ? "; green ones qualify" : ""}.`));
  }

  chart() {
    const { story } = this;
    const most = Object.values(story.tracks).flat().reduce((top, row) => Math.max(top, row[3]), story.goal.radius_m * 2);
    this.x = (t) => 40 + (250 * t) / Math.max(story.end_s, TICK_S);
    const y = (metres) => 112 - (100 * metres) / most;
    const level = (metres, attributes) => [
      make("path", { d: `M40 ${y(metres)}H290`, ...attributes }),
      make("text", { x: 35, y: y(metres) + 4, "text-anchor": "end" }, y(0) - y(metres) < 12 ? "" : `${+metres.toFixed(metres > 9 ? 0 : 1)} m`),
    ];
    const lines = this.drones.map((drone, n) =>
      make("polyline", { points: story.tracks[drone].map((row, k) => `${this.x(k * TICK_S)},${y(row[3])}`).join(" "), class: "track", color: DRONE_COLOURS[n] }),
    );
    const dots = this.declarations.map((each) => this.dot(each, { cx: this.x(each.t), cy: y(each.truth.distance_m), r: 3.5 }));
    this.cursor = make("path", { stroke: "var(--faint)" });
    const times = [make("text", { x: 40, y: 128 }, "0 s"), make("text", { x: 290, y: 128, "text-anchor": "end" }, `${story.end_s} s`)];
    const levels = [...level(0, { class: "grid-line" }), ...level(most, { class: "grid-line" }), ...level(story.goal.radius_m, { stroke: "var(--warn)", "stroke-dasharray": "4 4" })];
    return make("figure", { class: "card" }, make("figcaption", {}, "Distance to the target"), make("svg", { viewBox: "0 0 300 136" }, levels, times, this.cursor, lines, dots));
  }

  dot(declaration, attributes) {
    return make("circle", { ...attributes, class: declaration.truth?.qualifies !== false ? "declared qualifies" : "declared" });
  }

  show(t) {
    const { story, unit } = this;
    if (!story) return;
    this.cursor?.setAttribute("d", `M${this.x(Math.min(t, story.end_s))} 8V112`);
    const target = story.goal && at(story.goal.track, t);
    const [outline, fill] = story.goal?.outline ?? [[[-0.5, -0.5], [-0.5, 0.5], [0.5, 0.5], [0.5, -0.5]], "#fff"];
    this.moving.replaceChildren(
      ...story.movers.map(({ outline: [shape, colour], track }) => make("polygon", { points: points(shape), fill: colour, transform: placed(at(track, t)) })),
      ...(target ? [make("polygon", { points: points(outline), fill, stroke: "#ffd93b", transform: placed(target) })] : []),
      ...(!target ? [] : story.goal.anchors.length ? story.goal.anchors : [target]).map((goal) => make("circle", { r: story.goal.radius_m, class: "radius", transform: placed(goal) })),
      ...this.drones.map((drone, n) =>
        make("g", { color: DRONE_COLOURS[n] },
          make("polyline", { points: points(story.tracks[drone].slice(0, t / TICK_S + 1)), class: "track" }),
          make("polygon", { points: "0,-2.4 1.7,1.6 0,0.7 -1.7,1.6", fill: "currentColor", stroke: "#fff", transform: `${placed(at(story.tracks[drone], t))} scale(${unit})` })),
      ),
      ...this.declarations.filter((each) => each.t <= t).map((each) => this.dot(each, { r: unit, transform: placed(each.at) })),
    );
    const steps = this.drones.map((drone) => story.steps.findLast((step) => step.t <= t && drone in step.moves));
    const orders = latest(story.orders, t);
    const key = [...steps, orders].map((call) => call?.t).join();
    if (key === this.key) return;
    this.key = key;
    this.views.replaceChildren(...this.drones.map((drone, n) => this.view(drone, n, steps[n])));
    const open = new Set([...this.talk.querySelectorAll("[open]")].map((each) => each.dataset.name));
    const calls = [...new Set(steps.filter(Boolean))];
    const who = (step) => (story.orders.length ? `Reply for ${Object.keys(step.moves)}` : "Reply");
    this.talk.replaceChildren(...this.words(orders, "Commander", open), ...calls.flatMap((step) => this.words(step, who(step), open)));
    this.talk.hidden = !this.talk.children.length;
  }

  view(drone, n, step) {
    const move = step?.moves[drone];
    const width = 1280; // marks keep their size, whatever the camera's resolution
    const height = (width * this.story.frame_px[1]) / this.story.frame_px[0];
    const svg = make("svg", { viewBox: `0 0 ${width} ${height}`, style: "background: var(--line)" });
    const name = this.drones.length > 1 && make("span", { style: `color: ${DRONE_COLOURS[n]}` }, `${drone} `);
    if (!move) return make("figure", { class: "card" }, svg, make("figcaption", {}, name, "No frame yet"));
    const pixel = (value, k) => value * (k % 2 ? height : width) / 1000;
    if (move.frame) svg.append(make("image", { href: move.frame, width, height, preserveAspectRatio: "none" }));
    if (move.truth?.box) {
      const [x, y, right, bottom] = move.truth.box.map(pixel);
      svg.append(make("rect", { x, y, width: right - x, height: bottom - y, class: "box" }));
    }
    if (move.point) svg.append(make("path", { d: `M${move.point.map(pixel)}m-22 0h14m16 0h14m-22 -22v14m0 16v14`, class: "point" }));
    if (move.proposed?.point) svg.append(make("path", { d: `M${move.proposed.point.map(pixel)}m-30 0l30 -30l30 30l-30 30z`, class: "point proposed" }));
    const judged = move.kind === "finished" && move.truth ? (move.truth.qualifies ? ": qualifies" : ": does not qualify") : "";
    const depth = move.truth?.box ? `true depth ${move.truth.depth_m} m` : "target not in view";
    const details = [
      move.proposed && make("span", { class: "proposed" }, `◇ Proposed: ${move.proposed.words}`),
      ...move.assists.map((note) => make("span", {}, `Assist ${note}`)),
      move.truth && make("span", { class: "faint" }, `${depth}; ${move.truth.distance_m} m away`),
    ];
    const order = this.story.orders.findLast((call) => call.t <= step.t && drone in call.orders)?.orders[drone];
    return make("figure", { class: "card" }, svg,
      make("figcaption", {}, make("b", {}, name, move.proposed && "Flown: ", move.words + judged), details, order && make("span", {}, `Order: ${order}`)));
  }

  words(call, title, open) {
    if (!call) return [];
    const fold = (name, text) =>
      text && make("details", { "data-name": title + name, ...(open.has(title + name) && { open: "" }) }, make("summary", {}, name), make("pre", {}, text));
    const cost = [`${call.latency_s.toFixed(2)} s`, call.tokens && `${call.tokens.prompt} + ${call.tokens.completion} tokens`, call.unusable && `unusable: ${call.unusable}`];
    return [
      make("h3", {}, `${title} · ${cost.filter(Boolean).join(" · ")}`),
      make("pre", { class: "reply" }, call.reply),
      fold("Reasoning", call.reasoning),
      fold("Prompt", call.user),
      fold("System prompt", this.story.systems[call.system]),
    ].filter(Boolean);
  }
}
