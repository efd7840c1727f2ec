import L from "leaflet";
import { useLayoutEffect } from "preact/hooks";
import { length } from "../format";
import type { LatLon, Zone } from "../types";
import { distance, outline, pair } from "./geo";
import { pin, useLayers, useMap } from "./map";

/** A zone that is being drawn. A circle's points are its centre and one on its edge. */
export interface Sketch {
  kind: "out" | "in";
  shape: "polygon" | "circle";
  points: LatLon[];
}

/** The sketch as a zone, once it has enough points. */
export function zoneOf({ kind, shape, points }: Sketch, name: string): Zone | undefined {
  const [centre, edge] = points;
  const zone = { name, keep_in: kind === "in" };
  if (shape === "circle") return centre && edge && { ...zone, centre, radius_m: Math.round(distance(centre, edge) * 10) / 10 };
  return points.length >= 3 ? { ...zone, vertices: points } : undefined;
}

export function hint({ shape, points }: Sketch): string {
  if (shape === "circle") return ["Press the map at the centre.", "Now press at the edge."][points.length] ?? "Drag a point to adjust the circle.";
  return points.length < 3 ? `Press the map at each corner: ${3 - points.length} more at least.` : `${points.length} corners. Add more, or drag one.`;
}

const place = (at: L.LatLng): LatLon => ({ latitude_deg: at.lat, longitude_deg: at.wrap().lng });

export function Sketching({ sketch, onChange }: { sketch: Sketch; onChange: (change: (old: Sketch) => Sketch) => void }) {
  const map = useMap();
  const edit = (change: (old: Sketch) => LatLon[]) => onChange((old) => ({ ...old, points: change(old) }));
  useLayoutEffect(() => {
    const add = (at: L.LatLng) => edit((old) => [...(old.shape === "circle" ? old.points.slice(0, 1) : old.points), place(at)]);
    const handlers: L.LeafletEventHandlerFnMap = {
      click: (e) => add(e.latlng),
      keydown: ({ originalEvent: { key } }) => {
        if (key === "Enter") add(map.getCenter());
        if (key === "Backspace") edit((old) => old.points.slice(0, -1));
      },
    };
    map.on(handlers).getContainer().classList.add("drawing");
    return () => map.off(handlers).getContainer().classList.remove("drawing");
  }, []);
  useLayers(() => {
    const zone = zoneOf(sketch, "");
    const handles = sketch.points.map((p, i) =>
      pin(pair(p), "handle", "", { interactive: true, draggable: true, zIndexOffset: 3000 }).on("dragend", (e) => edit((old) => old.points.with(i, place((e.target as L.Marker).getLatLng())))),
    );
    const shape = L.polygon(zone ? outline(zone) : sketch.points.map(pair), { className: `zone sketch keep-${sketch.kind}`, interactive: false });
    return [shape, ...handles, ...(zone?.centre && zone.radius_m ? [pin(pair(zone.centre), "callout", length(zone.radius_m))] : [])];
  }, [sketch]);
  return <div class="cross" aria-hidden="true" />;
}
