// The list of flights and the clock that all panes follow.

const $ = (id) => document.getElementById(id);
const live = "live" in document.body.dataset;
const FILTERS = { task: "Any task", status: "Any verdict", failure_mode: "Any failure mode" };
const TICKS_PER_S = 8;
let index, flightId, panes = [], times = [], t = 0, playing, following = live, opening = 0;

// A flight's data is parsed only when it is opened.
async function load(name) {
  if (live) return (await fetch(name)).json();
  return JSON.parse($(`data/${name}`)?.textContent ?? "null");
}

const flightIn = (run, id) => run.flights.find((flight) => flight.id === id);
const address = (id, moment) => "#" + new URLSearchParams({ flight: id, t: moment });

function list() {
  const all = index.runs.flatMap((run) => run.flights);
  const selects = [...$("filters").children];
  for (const select of selects) {
    const values = [...new Set(all.map((flight) => flight[select.name]).filter(Boolean))];
    const chosen = select.value;
    if (select.length === values.length + 1) continue;
    select.replaceChildren(new Option(FILTERS[select.name], ""), ...values.map((value) => new Option(value.replace("_", " "), value)));
    select.value = chosen;
  }
  const wanted = all.filter((flight) => selects.every(({ name, value }) => !value || flight[name] === value));
  $("flights").replaceChildren(
    ...[...new Set(wanted.map((flight) => flight.id))].map((id) =>
      make("a", { href: address(id, 0), "aria-current": id === flightId }, id, make("div", {}, index.runs.map((run) => verdictOf(flightIn(run, id))))),
    ),
  );
  $("notes").replaceChildren(...index.notes.map((note) => make("p", {}, note)));
}

async function open(id, moment) {
  const mine = (opening += 1);
  const made = await Promise.all(
    index.runs.map(async (run, n) => {
      const story = await load(`${n}/${id}`);
      return new Pane(run, flightIn(run, id), story, story && (await load(`map/${story.map}`)));
    }),
  );
  if (mine !== opening) return;
  [flightId, panes] = [id, made];
  const stories = panes.map((pane) => pane.story).filter(Boolean);
  times = [...new Set(stories.flatMap((story) => [...story.steps, ...story.orders].map((call) => call.t)))].sort((a, b) => a - b);
  $("scrub").max = Math.max(0, ...stories.map((story) => story.end_s));
  $("title").textContent = id;
  $("instruction").textContent = stories[0]?.instruction ?? "Nothing was flown.";
  $("panes").replaceChildren(...panes.map((pane) => pane.element));
  list();
  seek(moment);
}

function seek(moment) {
  t = Math.min(Math.max(Math.round(moment / TICK_S) * TICK_S || 0, 0), +$("scrub").max);
  $("scrub").value = t;
  $("link").textContent = `${t.toFixed(1)} s · step ${times.filter((time) => time <= t).length} of ${times.length}`;
  $("link").href = address(flightId, t);
  if (!playing) history.replaceState(null, "", $("link").href);
  for (const pane of panes) pane.show(t);
}

function pause() {
  playing = clearInterval(playing);
  following = false;
  $("play").textContent = "Play";
}

function step(forward) {
  pause();
  seek((forward ? times.find((time) => time > t) : times.findLast((time) => time < t)) ?? t);
}

$("play").onclick = () => {
  const was = playing;
  pause();
  if (was) return seek(t);
  if (t >= +$("scrub").max) seek(0);
  $("play").textContent = "Pause";
  playing = setInterval(() => (t < +$("scrub").max ? seek(t + TICK_S) : $("play").onclick()), 1000 / TICKS_PER_S);
};
$("back").onclick = () => step(false);
$("forward").onclick = () => step(true);
$("scrub").oninput = () => (pause(), seek(+$("scrub").value));
$("filters").onchange = list;
addEventListener("keydown", (event) => {
  const act = { ArrowLeft: $("back"), ArrowRight: $("forward"), " ": $("play") }[event.key];
  if (!act || event.altKey || event.metaKey || event.target.matches(event.key === " " ? "select, summary, button" : "select")) return;
  event.preventDefault();
  act.onclick();
});

function follow() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const known = index.runs.some((run) => flightIn(run, asked.get("flight")));
  return open(known ? asked.get("flight") : index.runs.flatMap((run) => run.flights)[0].id, +asked.get("t"));
}
addEventListener("hashchange", () => (pause(), follow()));

// Until the user takes over, a live page stays with whatever is in the air.
async function poll() {
  try {
    const before = flightIn(index.runs[0], flightId).status;
    index = await load("index");
    const [run] = index.runs;
    const flying = before === "flying" ? flightId : run.flights.find((flight) => flight.status === "flying")?.id;
    if (following) await open(flying ?? flightId, Infinity);
    else if (before === "flying" || before !== flightIn(run, flightId).status) await open(flightId, t);
    else list();
    setTimeout(poll, 1000);
  } catch {
    $("notes").prepend(make("p", {}, "The run is over. `dronecats replay` opens all of it."));
  }
}

index = await load("index");
await follow();
if (live) poll();
