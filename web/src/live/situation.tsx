import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Feed } from "../feed";
import { age, fixed } from "../format";
import { circle, outline, pair } from "../map/geo";
import { Craft, Fence, Line, Mark, Mission, Objects, Reservations } from "../map/layers";
import { MapView, useMap } from "../map/map";
import { reveal } from "../map/view";
import type { LatLon, Setup, Vehicle } from "../types";

/** In a larger fleet only the chosen vehicle is labelled. */
const mostLabelled = 24;

const placeOf = (v: Vehicle) => v.position?.value.at;

interface Props {
  feed: Feed;
  setup: Setup;
  vehicle: Vehicle;
  /** Whether the feed's shapes and track are this vehicle's. */
  current: boolean;
  onChoose: (id: string) => void;
  children: ComponentChildren;
}

/** The live map. */
export function Situation({ feed, setup, vehicle, current, onChoose, children }: Props) {
  const vehicles = feed.update?.vehicles ?? [];
  const fleet = vehicles.length > 1;
  const shapes = current ? feed.shapes : undefined;
  const places = vehicles.flatMap((v) => placeOf(v) ?? []);
  const at = placeOf(vehicle);
  const origin = (vehicle.mode?.value.armed ? vehicle.home : null) ?? feed.shapes?.anchor ?? vehicle.home ?? at ?? places[0];
  if (!origin) return <div class="map nothing">The map appears once {vehicle.id} has a position.</div>;

  const whole = () => [...places.map(pair), ...(shapes?.anchor ? circle(shapes.anchor, shapes.radius_m) : []), ...(shapes?.zones.filter((z) => z.source === "drawn").flatMap(outline) ?? [])];
  const target = vehicle.order?.target;
  const label = (v: Vehicle) => {
    if (v !== vehicle && vehicles.length > mostLabelled) return "";
    const { stale, age_s, value } = v.position!;
    const detail = stale || (feed.lost !== undefined && v === vehicle) ? `last seen ${age(age_s + (feed.lost ?? 0))} ago` : v.mode?.value.in_air ? `${fixed(value.relative_altitude_m)} m` : "";
    return [fleet && v.id, detail].filter(Boolean).join(" · ");
  };
  return (
    <MapView tiles={setup.tiles} origin={origin} opening={fleet ? places.flatMap((p) => circle(p, 30)) : undefined} follow={at} whole={whole}>
      {shapes && <Fence bounds={shapes} />}
      {fleet && <Reservations vehicles={vehicles} chosen={vehicle.id} />}
      {shapes?.route && <Mission route={shapes.route} current={vehicle.mission?.current_item ?? 0} />}
      {current && <Line points={at && vehicle.mode?.value.armed ? [...feed.track, pair(at)] : feed.track} className="track" />}
      {current && <Objects objects={feed.update?.objects ?? []} />}
      {vehicle.home && <Mark at={vehicle.home} className="home" text="H" />}
      {target && at && <Line points={[pair(at), pair(target)]} className="heading-for" />}
      {target && <Mark at={target} className="target" />}
      {vehicles.map((v) => {
        const place = placeOf(v);
        const state = [v === vehicle && "chosen", v.mode?.value.armed && "armed", (v.position?.stale || feed.lost !== undefined) && "stale"].filter(Boolean).join(" ");
        return place && <Craft key={v.id} at={place} heading={v.heading?.value ?? null} label={label(v)} state={state} onClick={fleet ? () => onChoose(v.id) : undefined} />;
      })}
      {at && <Find key={`find ${vehicle.id}`} at={at} />}
      {children}
    </MapView>
  );
}

/** Brings a vehicle into sight when it is chosen. */
function Find({ at }: { at: LatLon }) {
  const map = useMap();
  useEffect(() => reveal(map, [pair(at)]), []);
  return null;
}
