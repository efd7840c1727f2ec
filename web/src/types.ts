// The JSON of the operator's API. The Go types in internal/console and internal/flights say what each field means.

export interface LatLon {
  latitude_deg: number;
  longitude_deg: number;
}

export interface Point extends LatLon {
  relative_altitude_m: number;
}

export interface Reading<T> {
  value: T;
  age_s: number;
  stale: boolean;
}

export interface Leg {
  from: LatLon;
  to: LatLon;
  wide_m: number;
}

export interface Reservation {
  legs: Leg[];
  wanted?: Leg[];
  separation_m: number;
  doing: string;
  unchecked?: boolean;
}

export interface Vehicle {
  id: string;
  node?: string;
  firmware: string;
  version: string;
  simulated: boolean;
  read_only: boolean;
  link: Reading<number> | null;
  problem?: string;
  mode: Reading<{ word: string; name: string; armed: boolean; in_air: boolean }> | null;
  position: Reading<{ at: LatLon | null; relative_altitude_m: number | null; speed_m_s: number; climb_m_s: number }> | null;
  heading: Reading<number> | null;
  battery: Reading<{ percent: number | null; voltage_v: number | null }> | null;
  gps: Reading<{ fix: number; satellites: number | null }> | null;
  home: LatLon | null;
  complaints?: string[];
  control: { by: string; why?: string; stopped: boolean; envelope_s: number; lease?: string };
  order: { name: string; status: string; detail: string; fraction: number; target: LatLon | null } | null;
  mission: { status: string; current_item: number; item_count: number; left_s: number } | null;
  reservation?: Reservation;
}

export interface Zone {
  name: string;
  keep_in: boolean;
  vertices?: LatLon[];
  centre?: LatLon;
  radius_m?: number;
}

export interface Route {
  waypoints: (Point & { item?: number })[];
  ending: string;
}

export interface Bounds {
  anchor: LatLon | null;
  radius_m: number;
  max_altitude_m: number;
  zones: Zone[];
}

export interface Shapes extends Bounds {
  max_speed_m_s: number;
  return_battery: number;
  land_battery: number;
  operator_approval: boolean;
  zones: (Zone & { source: "settings" | "envelope" | "drawn" })[];
  route: Route | null;
}

export interface Approval {
  id: string;
  caller: string;
  vehicle: string;
  tier: string;
  summary: string;
  expires_in_s: number;
}

export interface FlightEvent {
  seq: number;
  time: string;
  t: number;
  kind: "allowed" | "asked" | "refused" | "failed" | "alert" | "note";
  vehicle?: string;
  caller?: string;
  title: string;
  arguments?: string;
  rule?: string;
  message?: string;
}

export interface Task {
  task: string;
  lines: { kind: string; text: string }[];
  outcome: { end: string; why?: string; claim?: string; observed: string; secured?: string } | null;
}

export interface SeenObject {
  id: string;
  label: string;
  status: string;
  latitude_deg: number | null;
  longitude_deg: number | null;
  /** How far vehicles keep from it, for a person. */
  keep_away_m?: number;
}

export interface Setup {
  version: string;
  tiles: { url: string; credit: string };
  desk: boolean;
  tasks: boolean;
  model: string;
}

export type Pair = [latitude: number, longitude: number];

export interface Update {
  vehicles: Vehicle[];
  approvals: Approval[];
  events: FlightEvent[];
  cursor: number;
  chosen: string;
  shapes?: Shapes;
  tag: string;
  track: { edition: number; from: number; points: Pair[] };
  task: Task | null;
  camera: boolean;
  objects?: SeenObject[];
}

export interface Preview {
  from: LatLon | null;
  route: Route | null;
  problems: string[];
  refused: boolean;
  rehearsal: {
    problem?: string;
    duration_s: number;
    distance_m: number;
    battery_end_percent: number | null;
    closest: { limit: string; zone?: string; spare: number; unit: string }[] | null;
    notes?: string[];
  } | null;
  track: (Point & { t: number })[];
  zones?: Zone[];
}

export interface MissionFile extends Preview {
  id: string;
  name: string;
  notes: string[];
  zones: Zone[];
}

export interface FlightSummary {
  id: string;
  vehicle: string;
  firmware: string;
  start: string;
  duration_s: number;
  distance_m: number;
  max_altitude_m: number | null;
  max_speed_m_s: number | null;
  battery_used_percent: number | null;
  unfinished: boolean;
  problems: string[];
}

export interface Sample extends Point {
  t: number;
  speed_m_s: number;
  heading_deg: number | null;
  battery_percent: number | null;
  mode: string;
  armed: boolean;
}

export interface Flight extends FlightSummary {
  samples: Sample[];
  fences: (Bounds & { t: number })[];
  events: FlightEvent[];
}
