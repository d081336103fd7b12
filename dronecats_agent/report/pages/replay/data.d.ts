// The data that report/replay.py, report/live.py and report/timeline.py give the page.

/** A flight's verdict. Only one that was flown to its end and judged has the metrics. */
export interface Outcome {
  id: string;
  task: string;
  status: string;
  error?: string | null;
  failure_mode?: string | null;
  declarations?: number | null;
  closest_distance_m?: number | null;
  collisions?: number | null;
  goals?: number | null;
  goals_done?: number | null;
  /** On a live page, this changes whenever the flight's log does. */
  revision?: string;
}

export interface Run {
  name: string;
  setting: string;
  withholds_instruction: boolean;
}

/** A row of the list: one flight of each run, or null for a run that lacks it. */
export interface Row {
  id: string;
  outcomes: (Outcome | null)[];
}

export interface Index {
  runs: Run[];
  rows: Row[];
  notes: string[];
  /** On a live page, the command that opens this run later. */
  command?: string;
}

/** The corners of a shape, as north and east, and its colour. */
export type Outline = [number[][], string];

export interface Backdrop {
  ground: string;
  shapes: Outline[];
}

export interface Action {
  kind: string;
  words: string;
  point: number[] | null;
}

export interface Move extends Action {
  proposed: Action | null;
  assists: string[];
  order: string | null;
  frame: string | null;
  at: number[];
  truth: {
    box: number[] | null;
    depth_m: number | null;
    distance_m: number;
    qualifies: boolean;
  } | null;
}

/** A call to a pilot or a commander. It was made at `t`, and answered at `reply_t`. */
export interface Call {
  t: number;
  reply_t: number;
  reply: string;
  reasoning: string | null;
  latency_s: number;
  tokens: { prompt: number; completion: number } | null;
  system: number | null;
  user: string | null;
  unusable?: string | null;
}

export interface Step extends Call {
  moves: Record<string, Move>;
}

export interface Goal {
  radius_m: number;
  anchors: number[][];
  outline: Outline | null;
  track: number[][];
}

/** A track has a row for each tick: north, east, yaw, and a drone's distance to the goal. */
export interface Timeline {
  instruction: string;
  map: string;
  frame_px: number[];
  end_s: number;
  goal: Goal | null;
  props: Outline[];
  movers: { outline: Outline; track: number[][] }[];
  tracks: Record<string, number[][]>;
  collisions: { t: number; at: number[]; with: string }[];
  steps: Step[];
  orders: Call[];
  systems: string[];
}
