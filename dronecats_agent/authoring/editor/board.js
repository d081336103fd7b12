// The map from above. SVG's x is east and its y is south, in metres.

export function shape(parent, tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return parent.appendChild(element);
}

const points = (places) => places.map(([north, east]) => `${east},${-north}`).join(" ");
const placed = ([north, east], yaw = 0) => `translate(${east} ${-north}) rotate(${yaw})`;
const round = (value) => Math.round(value * 100) / 100;

export class Board {
  // `on` has click(north, east), choose(item), and changed() for when a drag moves or turns one.
  // Its hold(item) is called before a drag, and returns a function that brings the item's parts along.
  constructor(svg, on) {
    Object.assign(this, { svg, on, grips: new Map() });
    this.look([0, 0], 70);
    svg.addEventListener("pointerdown", (event) => this.press(event));
    svg.addEventListener("wheel", (event) => {
      event.preventDefault();
      const span = Math.min(1500, Math.max(8, this.span * Math.exp(event.deltaY / 600)));
      const under = this.at(event);
      this.look(under.map((v, k) => v + ((this.centre[k] - v) * span) / this.span), span);
    });
  }

  look(centre, span = this.span) {
    Object.assign(this, { centre, span });
    this.svg.setAttribute("viewBox", [centre[1] - span / 2, -centre[0] - span / 2, span, span].join(" "));
  }

  at(event) {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [-point.y, point.x];
  }

  press(down) {
    const [grip, from] = [this.grips.get(down.target), this.at(down)];
    const origin = grip && [...grip.item.position];
    const bringParts = grip && this.on.hold(grip.item);
    let dragged = false;
    this.svg.setPointerCapture(down.pointerId);
    this.svg.onpointermove = (event) => {
      dragged ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
      if (!dragged) return;
      const to = this.at(event);
      if (!grip) return this.look(this.centre.map((v, k) => v + from[k] - to[k]));
      const { item, turns } = grip;
      if (turns) item.yaw_deg = Math.round((Math.atan2(to[1] - origin[1], to[0] - origin[0]) * 180) / Math.PI);
      else if (!item.actor) for (const k of [0, 1]) item.position[k] = round(origin[k] + to[k] - from[k]);
      bringParts();
      this.on.choose(item);
      this.on.changed();
    };
    this.svg.onpointerup = () => {
      this.svg.onpointermove = this.svg.onpointerup = null;
      if (dragged) return;
      if (grip) this.on.choose(grip.item);
      else this.on.click(...from.map(round));
    };
  }

  showMap({ ground, shapes }) {
    const layer = this.svg.querySelector("#scenery");
    this.svg.style.background = ground;
    layer.replaceChildren();
    for (const each of shapes) shape(layer, "polygon", { points: points(each.points), fill: each.colour });
  }

  // `outline(prop)` gives its shape round the origin, once that is known.
  show(episode, chosen, outline) {
    const layer = this.svg.querySelector("#things");
    const { target, starts } = episode;
    const waypoints = target.motion?.waypoints ?? [];
    layer.replaceChildren();
    this.grips.clear();
    const thing = (item, tag, attributes) => {
      const marks = ["thing", item.anchor && "anchor", item.position === chosen?.position && "chosen"].filter(Boolean).join(" ");
      const transform = placed(item.position, item.yaw_deg);
      this.grips.set(shape(layer, tag, { ...attributes, transform, class: marks }), { item });
    };
    for (const goal of episode.anchors?.length ? episode.anchors : [target.position]) {
      shape(layer, "circle", { r: episode.limits?.radius_m ?? 5, transform: placed(goal), class: "guide" });
    }
    shape(layer, "polyline", { points: points([target.position, ...waypoints]), class: "guide" });
    for (const start of starts) {
      shape(layer, "polygon", { points: "0,0 -16,-16 16,-16", transform: placed(start.position, start.yaw_deg), class: "cone" });
    }
    // Under the props, so that an anchor does not take a drag that is meant for the target or a plate.
    for (const position of episode.anchors ?? []) thing({ position, anchor: true }, "circle", { r: 0.9 });
    for (const prop of [...(episode.props ?? []), target]) {
      const known = prop.asset && outline(prop);
      if (known) thing(prop, "polygon", { points: points(known.points), fill: known.colour });
      else thing(prop, "circle", { r: 1, fill: "#ffffff66" });
    }
    for (const position of waypoints) thing({ position, waypoint: true }, "circle", { r: 0.6, fill: "#333" });
    for (const start of starts) thing(start, "polygon", { points: "0,-1.3 1,1 0,0.4 -1,1", fill: "#1f5fd0" });
    if (chosen && !chosen.waypoint && !chosen.anchor && !chosen.actor) {
      const transform = placed(chosen.position, chosen.yaw_deg);
      const dot = shape(layer, "circle", { cy: -3.6, r: 0.5, fill: "#ffd93b", transform, class: "thing" });
      this.grips.set(dot, { item: chosen, turns: true });
    }
  }
}
