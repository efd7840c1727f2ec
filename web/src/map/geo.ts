import type { LatLon, Pair, Zone } from "../types";

export const pair = (p: LatLon): Pair => [p.latitude_deg, p.longitude_deg];

const radians = Math.PI / 180;

/** Metres in a degree, eastward and northward, on the WGS 84 ellipsoid as the gate measures them. */
function perDegree(latitude: number): [east: number, north: number] {
  const eccentricity2 = 6.69437999014e-3;
  const w = 1 - eccentricity2 * Math.sin(latitude * radians) ** 2;
  const prime = (6378137 / Math.sqrt(w)) * radians;
  return [prime * Math.cos(latitude * radians), (prime * (1 - eccentricity2)) / w];
}

export function offset(p: LatLon, east: number, north: number): LatLon {
  const [e, n] = perDegree(p.latitude_deg);
  return { latitude_deg: p.latitude_deg + north / n, longitude_deg: p.longitude_deg + east / e };
}

export function between(a: LatLon, b: LatLon): [east: number, north: number] {
  const [e, n] = perDegree((a.latitude_deg + b.latitude_deg) / 2);
  return [(((b.longitude_deg - a.longitude_deg + 540) % 360) - 180) * e, (b.latitude_deg - a.latitude_deg) * n];
}

export const distance = (a: LatLon, b: LatLon) => Math.hypot(...between(a, b));

/** All that lies within `radius` of the line from a to b. With a = b it is a circle. */
export function capsule(a: LatLon, b: LatLon, radius: number, steps = 12): Pair[] {
  const [east, north] = between(a, b);
  const along = Math.atan2(north, east);
  const arc = (centre: LatLon, from: number) =>
    Array.from({ length: steps + 1 }, (_, i) => {
      const angle = from + (Math.PI * i) / steps;
      return pair(offset(centre, radius * Math.cos(angle), radius * Math.sin(angle)));
    });
  return [...arc(b, along - Math.PI / 2), ...arc(a, along + Math.PI / 2)];
}

export const circle = (centre: LatLon, radius: number) => capsule(centre, centre, radius, 90);

export const outline = (z: Zone): Pair[] => z.vertices?.map(pair) ?? circle(z.centre ?? { latitude_deg: 0, longitude_deg: 0 }, z.radius_m ?? 0);
