import L from "leaflet";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { fixed, length } from "../format";
import type { Bounds, LatLon, Pair, Preview, Route, SeenObject, Vehicle, Zone } from "../types";
import { capsule, circle, offset, outline, pair } from "./geo";
import { element, pin, useLayers, useMap } from "./map";
import { reveal } from "./view";

/** A longer route has only its ends and its current item numbered. */
const mostNumbered = 60;
const mostNamed = 30;

const line = (points: Pair[], className: string) => L.polyline(points, { className, interactive: false });
const area = (points: Pair[] | Pair[][][], className: string) => L.polygon(points, { className, interactive: false, smoothFactor: 0.2, fillRule: "nonzero" });

function zoneLayers(zones: Zone[], className = ""): L.Layer[] {
  return zones.flatMap((z) => {
    const ring = outline(z);
    const shape = area(ring, `zone ${z.keep_in ? "keep-in" : "keep-out"} ${className}`);
    const at = z.keep_in ? ring.reduce((a, b) => (b[0] > a[0] ? b : a)) : shape.getBounds().getCenter();
    return zones.length > mostNamed ? [shape] : [shape, pin(at, `zone-name ${z.keep_in ? "keep-in" : "keep-out"}`, z.name)];
  });
}

export function Fence({ bounds: { anchor, radius_m, zones } }: { bounds: Bounds }) {
  useLayers(() => {
    if (!anchor) return zoneLayers(zones);
    const ring = circle(anchor, radius_m);
    const beyond = L.polygon([circle(anchor, Math.min(radius_m * 200, 1e6)), ring], { className: "beyond", interactive: false, smoothFactor: 0.2 });
    return [beyond, area(ring, "zone keep-in"), pin(pair(offset(anchor, 0, radius_m)), "zone-name keep-in", `Fence, ${length(radius_m)}`), ...zoneLayers(zones)];
  }, [anchor, radius_m, zones]);
  return null;
}

function routeLayers(route: Route, className: string, current = 0): L.Layer[] {
  const numbered = route.waypoints.flatMap((w, i, all) => {
    const item = className === "planned" ? i + 1 : w.item;
    if (!item || (all.length > mostNumbered && i > 0 && i < all.length - 1 && item !== current)) return [];
    const state = item < current ? "behind" : item === current ? "current" : "";
    return pin(pair(w), `waypoint ${className} ${state}`, String(item), { zIndexOffset: item === current ? 100 : -item });
  });
  return [line(route.waypoints.map(pair), `route ${className}`), ...numbered];
}

export function Mission({ route, current }: { route: Route; current: number }) {
  const map = useMap();
  useLayers(() => routeLayers(route, "planned", current), [route, current]);
  useEffect(() => reveal(map, route.waypoints.map(pair)), [route]);
  return null;
}

/** What would be flown: the route as asked for, and over it the way that the rehearsal took. */
export function Proposal({ preview }: { preview: Preview }) {
  const map = useMap();
  const { from, route, track, zones = [] } = preview;
  const only = route?.waypoints.length === 1 ? route.waypoints[0] : undefined;
  useLayers(
    () => [
      ...zoneLayers(zones, "proposed"),
      ...(from ? [pin(pair(from), "halo")] : []),
      line(track.map(pair), "rehearsed"),
      ...(route ? routeLayers(route, preview.refused ? "proposed refused" : "proposed") : []),
      ...(only ? [pin(pair(only), "callout", `↑ ${fixed(only.relative_altitude_m, 1)} m`)] : []),
    ],
    [preview],
  );
  useLayoutEffect(() => {
    const points = [...[...(from ? [from] : []), ...(route?.waypoints ?? [])].map(pair), ...zones.flatMap(outline)];
    const show = () => reveal(map, points, true);
    show();
    map.on("resize", show); // as when a tablet is turned
    return () => void map.off("resize", show);
  }, [preview]);
  return null;
}

export function Line({ points, className }: { points: Pair[]; className: string }) {
  const drawn = useMemo(() => line([], className), []);
  useLayers(() => [drawn], []);
  useLayoutEffect(() => void drawn.setLatLngs(points), [points]);
  return null;
}

export function Mark({ at, className, text }: { at: LatLon; className: string; text?: string }) {
  const marker = useMemo(() => pin(pair(at), className, text), [className, text]);
  useLayers(() => [marker], [marker]);
  useLayoutEffect(() => void marker.setLatLng(pair(at)), [at]);
  return null;
}

interface CraftProps {
  at: LatLon;
  heading: number | null;
  label: string;
  /** Any of chosen, armed and stale. */
  state: string;
  onClick?: () => void;
}

export function Craft({ at, heading, label, state, onClick }: CraftProps) {
  const parts = useMemo(() => {
    const [body, arrow, name] = [element("craft"), element("arrow"), element("name")];
    arrow.append(element("blade"));
    body.append(arrow, name);
    const marker = L.marker(pair(at), { icon: L.divIcon({ html: body, className: "pin", iconSize: [0, 0] }), interactive: !!onClick, keyboard: false });
    return { body, arrow, name, marker: marker.on("click", () => onClick?.()) };
  }, []);
  useLayers(() => [parts.marker], []);
  useLayoutEffect(() => {
    parts.marker.setLatLng(pair(at)).setZIndexOffset(state.includes("chosen") ? 2000 : 1000);
    parts.body.className = `craft ${state} ${heading === null ? "headless" : ""}`;
    parts.arrow.style.rotate = `${heading ?? 0}deg`;
    parts.name.textContent = label;
  });
  return null;
}

/** The room that each aircraft holds. Two keep their separation when their outlines do not touch. */
export function Reservations({ vehicles, chosen }: { vehicles: Vehicle[]; chosen: string }) {
  useLayers(
    () =>
      vehicles.flatMap(({ id, reservation: r }) => {
        if (!r) return [];
        const rooms = [...r.legs, ...(r.wanted ?? [])].map((leg) => [capsule(leg.from, leg.to, leg.wide_m + r.separation_m / 2)]);
        return area(rooms, `reserved ${r.unchecked ? "unchecked" : id === chosen ? "chosen" : ""}`);
      }),
    [vehicles, chosen],
  );
  return null;
}

/** Finds each label room on the right or the left of its mark. One that has none is left out until the map is zoomed in. */
function labeller(marks: L.Point[]) {
  const taken = marks.map((p) => L.bounds(p.subtract([5, 5]), p.add([5, 5])));
  return (p: L.Point, text: string) => {
    for (const [side, way] of [["right", 1], ["left", -1]] as const) {
      const box = L.bounds(p.add([8 * way, -6]), p.add([(8 + 6.3 * text.length) * way, 6]));
      if (taken.some((other) => other.overlaps(box))) continue;
      taken.push(box);
      return side;
    }
    return undefined;
  };
}

export function Objects({ objects }: { objects: SeenObject[] }) {
  const map = useMap();
  const [zoom, setZoom] = useState(map.getZoom());
  useEffect(() => {
    const note = () => setZoom(map.getZoom());
    map.on("zoomend", note);
    return () => void map.off("zoomend", note);
  }, []);
  const placed = objects.filter((o): o is SeenObject & LatLon => o.latitude_deg !== null && o.longitude_deg !== null && o.status !== "gone");
  useLayers(() => {
    const room = labeller(placed.map((o) => map.project(pair(o))));
    return placed.flatMap((o) => {
      const [doubt, text] = o.status === "certain" ? ["", o.id] : ["doubtful", `${o.id}${o.status === "stale" ? "" : "?"}`];
      const side = room(map.project(pair(o)), text);
      return [
        ...(o.keep_away_m ? [area(circle(o, o.keep_away_m), "zone keep-out person")] : []),
        pin(pair(o), `object ${doubt}`),
        ...(side ? [pin(pair(o), `object-name ${side} ${doubt}`, text)] : []),
      ];
    });
  }, [zoom, placed.map((o) => [o.id, o.status, o.latitude_deg, o.longitude_deg]).join()]);
  return null;
}
