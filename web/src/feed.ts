import { useEffect, useState } from "preact/hooks";
import { get, Refusal } from "./api";
import type { FlightEvent, Pair, Setup, Shapes, Update } from "./types";

const pollMs = 200;
/** A request that takes longer is given up, so that it never holds a connection that a stop needs. */
const patienceMs = 4000;
const lostAfterMs = 3000;
const keptEvents = 500;

/** Alerts are counted apart, so that no flood of calls pushes one out. */
function newest(events: FlightEvent[]): FlightEvent[] {
  let [alerts, others] = [0, 0];
  return events
    .toReversed()
    .filter((e) => (e.kind === "alert" ? ++alerts : ++others) <= keptEvents)
    .reverse();
}

export interface Feed {
  setup?: Setup;
  update?: Update;
  shapes?: Shapes;
  track: Pair[];
  events: FlightEvent[];
  /** How long the daemon has been silent, in seconds, once that is too long. */
  lost?: number;
  /** Set when the daemon no longer takes this page's token. */
  turnedAway?: boolean;
}

async function next(feed: Feed, vehicle: string): Promise<Feed> {
  const signal = AbortSignal.timeout(patienceMs);
  const last = feed.update;
  const setup = feed.setup ?? (await get<Setup>("/console", signal));
  const query = new URLSearchParams({
    vehicle,
    after: String(last?.cursor ?? 0),
    tag: last?.tag ?? "",
    edition: String(last?.chosen === vehicle ? last.track.edition : 0),
    points: String(feed.track.length),
  });
  const update = await get<Update>(`/live?${query}`, signal);
  const { from, points } = update.track;
  const earlier = update.cursor < (last?.cursor ?? 0) ? [] : feed.events;
  return {
    setup,
    update,
    shapes: update.tag ? (update.shapes ?? feed.shapes) : undefined,
    track: points.length === 0 && from === feed.track.length ? feed.track : [...feed.track.slice(0, from), ...points],
    events: update.events.length === 0 ? earlier : newest([...earlier, ...update.events]),
  };
}

/** Asks the daemon how things stand, one request at a time. `wanted` holds the id of the chosen vehicle. */
export function useFeed(wanted: { current: string }): Feed {
  const [shown, show] = useState<Feed>({ track: [], events: [] });
  useEffect(() => {
    let feed = shown;
    let heard = performance.now();
    let timer: number;
    const silence = () => performance.now() - heard;
    const lose = () => show((feed = { ...feed, lost: silence() / 1000 }));
    const poll = async () => {
      try {
        feed = await next(feed, wanted.current || (feed.update?.chosen ?? ""));
        heard = performance.now();
        show(feed);
      } catch (error) {
        if (error instanceof Refusal && error.status === 401) return show((feed = { ...feed, turnedAway: true }));
        lose();
      }
      // A large fleet is asked for less often.
      timer = setTimeout(poll, feed.lost === undefined ? pollMs + (feed.update?.vehicles.length ?? 0) : 1000);
    };
    const watchdog = setInterval(() => silence() > lostAfterMs && !document.hidden && lose(), 500);
    void poll();
    return () => {
      clearTimeout(timer);
      clearInterval(watchdog);
    };
  }, []);
  return shown;
}
