// Where the map looks. What floats over it, such as the camera's picture, hides what is behind.
import L from "leaflet";
import type { LatLon, Pair } from "../types";
import { circle, pair } from "./geo";

/** Metres round a lone point that the map shows at first. */
const closeUp = 40;
/** Pixels that a point in sight has round it, and more that a fit leaves. */
const [margin, padding] = [20, 44];

/** The largest rectangles of the map, in its pixels, that nothing floats over. */
function clearings(map: L.Map): L.Bounds[] {
  const { left, top } = map.getContainer().getBoundingClientRect();
  let clear = [L.bounds([0, 0], map.getSize())];
  for (const floating of document.querySelectorAll(".floating")) {
    const r = floating.getBoundingClientRect();
    const [x1, y1, x2, y2] = [r.left - left, r.top - top, r.right - left, r.bottom - top];
    clear = clear.flatMap((c) => {
      if (!c.overlaps([[x1, y1], [x2, y2]])) return c;
      const [a, b] = [c.getTopLeft(), c.getBottomRight()];
      const sides = [[a.x, a.y, x1, b.y], [x2, a.y, b.x, b.y], [a.x, a.y, b.x, y1], [a.x, y2, b.x, b.y]] as const;
      return sides.filter(([l, t, r, b]) => l < r && t < b).map(([l, t, r, b]) => L.bounds([l, t], [r, b]));
    });
  }
  return clear;
}

export function inSight(map: L.Map, points: Pair[]): boolean {
  const bounds = L.latLngBounds(points);
  const box = L.bounds(map.latLngToContainerPoint(bounds.getNorthWest()).subtract([margin, margin]), map.latLngToContainerPoint(bounds.getSouthEast()).add([margin, margin]));
  return clearings(map).some((c) => c.contains(box));
}

function roomFor(points: Pair[]): L.LatLngBounds {
  const bounds = L.latLngBounds(points);
  const { lat, lng } = bounds.getCenter();
  return bounds.extend(L.latLngBounds(circle({ latitude_deg: lat, longitude_deg: lng }, closeUp / 2)));
}

/** The first view has the points, or else the origin, in its middle. */
export function centre(map: L.Map, origin: LatLon, points = circle(origin, closeUp)) {
  map.fitBounds(roomFor(points.length > 0 ? points : [pair(origin)]), { padding: [60, 64], animate: false });
}

/** Shows the points as large as a clearing lets them be. */
export function fit(map: L.Map, points: Pair[], maxZoom?: number) {
  if (points.length === 0) return;
  const bounds = roomFor(points);
  const size = L.bounds(map.project(bounds.getNorthWest(), 20), map.project(bounds.getSouthEast(), 20)).getSize();
  const scale = (c: L.Bounds) => Math.min((c.getSize().x - 2 * padding) / size.x, (c.getSize().y - 2 * padding) / size.y);
  const best = clearings(map).filter((c) => scale(c) > 0).sort((a, b) => scale(b) - scale(a))[0];
  const room = best && { paddingTopLeft: best.getTopLeft().add([padding, padding]), paddingBottomRight: map.getSize().subtract(best.getBottomRight()).add([padding, padding]) };
  map.fitBounds(bounds, { ...room, maxZoom, animate: false });
}

/** Moves the map only if some of the points are out of sight or, with `closely`, too small to judge. Only then does it zoom in. */
export function reveal(map: L.Map, points: Pair[], closely = false) {
  if (points.length === 0) return;
  const across = (b: L.LatLngBounds) => b.getSouthWest().distanceTo(b.getNorthEast());
  if (closely && Math.max(across(L.latLngBounds(points)), closeUp) < across(map.getBounds()) / 8) fit(map, points);
  else if (!inSight(map, points)) fit(map, points, map.getZoom());
}
