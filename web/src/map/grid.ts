import L from "leaflet";
import { length, roundStep } from "../format";
import type { LatLon } from "../types";
import { offset, pair } from "./geo";

const leastPixels = 56;
/** Further out than this, a flat grid would mislead. */
const widestStep = 20_000;

/** Draws a metric grid through `origin`, labelled east and north of it as goto_offset counts. It returns how to remove it. */
export function addGrid(map: L.Map, origin: LatLon): () => void {
  const canvas = L.DomUtil.create("canvas", "grid", map.getPane("grid"));
  const draw = () => {
    const size = map.getSize();
    const pen = canvas.getContext("2d")!;
    canvas.width = size.x * devicePixelRatio;
    canvas.height = size.y * devicePixelRatio;
    Object.assign(canvas.style, { width: `${size.x}px`, height: `${size.y}px` });
    L.DomUtil.setPosition(canvas, map.containerPointToLayerPoint([0, 0]));
    pen.scale(devicePixelRatio, devicePixelRatio);

    const zero = map.latLngToContainerPoint(pair(origin));
    const metre = map.project(pair(offset(origin, 1, 1))).subtract(map.project(pair(origin)));
    const step = roundStep(leastPixels / metre.x);
    if (!(step <= widestStep)) return;
    const style = getComputedStyle(canvas);
    pen.font = `10px ${style.fontFamily}`;
    const lines = (at: number, apart: number, extent: number, [more, less]: string, line: (where: number) => void, label: (text: string, where: number) => void) => {
      const ends = [-at / apart, (extent - at) / apart];
      for (let i = Math.ceil(Math.min(...ends)); i <= Math.max(...ends); i++) {
        const where = Math.round(at + i * apart);
        pen.fillStyle = style.getPropertyValue(i === 0 ? "--axis" : "--grid");
        line(where);
        pen.fillStyle = style.color;
        label(i === 0 ? "0" : `${length(Math.abs(i) * step)} ${i > 0 ? more : less}`, where);
      }
    };
    lines(zero.x, metre.x * step, size.x, "EW", (x) => pen.fillRect(x, 0, 1, size.y), (text, x) => x > 50 && pen.fillText(text, x + 4, size.y - 6));
    lines(zero.y, metre.y * step, size.y, "NS", (y) => pen.fillRect(0, y, size.x, 1), (text, y) => y > 70 && y < size.y - 16 && pen.fillText(text, 6, y - 4));
  };
  map.on("move zoom resize", draw);
  addEventListener("theme", draw);
  draw();
  return () => {
    map.off("move zoom resize", draw);
    removeEventListener("theme", draw);
    canvas.remove();
  };
}
