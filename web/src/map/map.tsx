import L from "leaflet";
import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../icons";
import type { LatLon, Pair, Setup } from "../types";
import { pair } from "./geo";
import { addGrid } from "./grid";
import { centre, fit, inSight } from "./view";

const Leaflet = createContext<L.Map | undefined>(undefined);

export const useMap = () => useContext(Leaflet)!;

/** Keeps on the map what `build` makes, and makes it anew when `inputs` change. */
export function useLayers(build: () => L.Layer[], inputs: unknown[]) {
  const map = useMap();
  useLayoutEffect(() => {
    const group = L.layerGroup(build()).addTo(map);
    return () => void group.remove();
  }, inputs);
}

/** Leaflet takes a string for HTML, so text only ever reaches it inside an element. */
export function element(className: string, text = ""): HTMLElement {
  return Object.assign(document.createElement("span"), { className, textContent: text });
}

export function pin(at: L.LatLngExpression, className: string, text = "", options?: L.MarkerOptions): L.Marker {
  return L.marker(at, { icon: L.divIcon({ html: element(className, text), className: "pin", iconSize: [0, 0] }), interactive: false, keyboard: false, ...options });
}

interface Props {
  tiles: Setup["tiles"];
  /** What the grid counts from. The map opens there, or on `opening`. */
  origin: LatLon;
  opening?: Pair[];
  /** A place to keep in sight, until the operator moves the map. */
  follow?: LatLon | null;
  /** What the button for the whole view shows. */
  whole: () => Pair[];
  children: ComponentChildren;
}

export function MapView({ tiles, origin, opening, follow, whole, children }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const [map, setMap] = useState<L.Map>();
  const [following, setFollowing] = useState(true);

  useLayoutEffect(() => {
    const made = L.map(holder.current!, { zoomControl: false, attributionControl: false, zoomAnimation: false, fadeAnimation: false, doubleClickZoom: false, zoomSnap: 0.25, minZoom: 3, maxZoom: 23, keyboardPanDelta: 40 });
    made.createPane("grid").style.zIndex = "250";
    centre(made, origin, opening);
    made.on("dragstart", () => setFollowing(false));
    made.on("keydown", (e) => e.originalEvent.key.startsWith("Arrow") && setFollowing(false));
    const resized = new ResizeObserver(() => made.invalidateSize({ animate: false }));
    resized.observe(holder.current!);
    setMap(made);
    return () => {
      resized.disconnect();
      setTimeout(() => made.remove()); // after the layers on it have gone
    };
  }, []);
  useEffect(() => map && addGrid(map, origin), [map, origin.latitude_deg, origin.longitude_deg]);
  useEffect(() => {
    const layer = map && tiles.url ? L.tileLayer(tiles.url, { maxNativeZoom: 19, maxZoom: 23 }).addTo(map) : undefined;
    return () => void layer?.remove();
  }, [map, tiles.url]);
  useEffect(() => {
    if (map && following && follow && !inSight(map, [pair(follow)])) map.panTo(pair(follow), { animate: false });
  }, [map, following, follow]);

  return (
    <div class="map">
      <div class="leaflet" ref={holder} role="application" aria-label="Map. Arrow keys move it, plus and minus zoom." />
      {map && (
        <Leaflet.Provider value={map}>
          {children}
          <div class="map-controls floating">
            <IconButton icon="plus" label="Zoom in" onClick={() => map.zoomIn()} />
            <IconButton icon="minus" label="Zoom out" onClick={() => map.zoomOut()} />
            <IconButton icon="fit" label="Show everything" onClick={() => fit(map, whole())} />
            {follow && (
              <IconButton
                icon="follow"
                label="Keep the aircraft in sight"
                pressed={following}
                onClick={() => {
                  if (!following) map.panTo(pair(follow), { animate: false });
                  setFollowing(!following);
                }}
              />
            )}
          </div>
        </Leaflet.Provider>
      )}
      {tiles.url && <p class="credit">{tiles.credit}</p>}
    </div>
  );
}
