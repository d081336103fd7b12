// The data that session.py gives the page. docs/episodes.md describes an episode's fields.

/** North, east and down, in metres. */
export type Position = number[];

export interface Motion {
  waypoints: Position[];
  speed_mps: number;
  yaw_offset_deg?: number;
  loop?: boolean;
}

/** A prop, a stage or the target. */
export interface Placed {
  position: Position;
  asset?: string;
  actor?: string;
  yaw_deg?: number;
  scale?: number | number[];
  colour?: string;
  text?: string;
  motion?: Motion;
  candidate?: boolean;
  must_be_seen?: boolean;
}

export interface Start {
  position: Position;
  yaw_deg?: number;
  height_m?: number;
}

export interface Episode {
  id: string;
  task: string;
  map: string;
  instruction: string;
  starts: Start[];
  target: Placed;
  props?: Placed[];
  stages?: Placed[];
  anchors?: Position[];
  pair?: string;
  limits?: { radius_m?: number; time_cap_s?: number };
}

/** An episode, and the parts that a change took out of it. Changing back brings them back. */
export interface Draft {
  episode: Episode;
  setAside: {
    starts?: Start[];
    motion?: Motion;
    anchors?: Position[];
    /** What each goal was before an actor took its place, by the goal's key. */
    goals?: Record<string, Placed>;
  };
}

/** One state of the file. */
export interface Stored {
  episodes: Episode[];
  revision: string | null;
}

/** These come from authoring/shapes.py. A box is its least and its greatest corner. */
export interface Shapes {
  boxes: Record<string, number[][]>;
  unknown_box: number[][];
  label_assets: string[];
  attached_m: number;
}

export interface Session extends Stored {
  file: string;
  shapes: Shapes;
  limits: Record<string, number | boolean | null> & { radius_m: number; time_cap_s: number };
  tasks: string[];
  colours: string[];
  assets: string[];
  maps: string[];
  home: string;
  /** Null unless the editor is connected to AirSim. */
  actors: string[] | null;
}

export interface Outline {
  points: number[][];
  colour: string;
}

export interface MapView {
  ground: string;
  /** Where a new episode starts. It is null if the map's ground is not known. */
  origin: Position | null;
  is_uneven?: boolean;
  shapes: Outline[];
  fixtures: Record<string, Position>;
}
