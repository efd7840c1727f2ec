import type { Vehicle } from "./types";

export const unknown = "–";

/** An unknown value is a dash, never 0. */
export const fixed = (v: number | null | undefined, places = 0) => (v == null ? unknown : v.toFixed(places).replace(/^-(0\.?0*)$/, "$1"));

export const length = (m: number) => (m < 1000 ? `${fixed(m)} m` : `${fixed(m / 1000, m % 1000 ? 1 : 0)} km`);

export function clock(seconds: number): string {
  const s = Math.max(Math.round(seconds), 0);
  const two = (n: number) => String(n).padStart(2, "0");
  const minutes = Math.floor(s / 60);
  return `${s < 3600 ? minutes : `${Math.floor(s / 3600)}:${two(minutes % 60)}`}:${two(s % 60)}`;
}

export const age = (seconds: number) => (seconds < 100 ? `${fixed(seconds)} s` : seconds < 6000 ? `${fixed(seconds / 60)} min` : `${fixed(seconds / 3600)} h`);

export const count = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`;

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** Makes a tool's name read as words. */
export const spaced = (name: string) => name.replaceAll("_", " ");

/** The arguments that say nothing of where a vehicle goes. */
const bookkeeping = /(?<=[{,])"(?:request_id|vehicle|confirm|arm)":(?:true|"[\w.:-]*"),?/g;

/** Makes `{"confirm":true,"up_m":5}` read `up_m: 5`. */
export const compact = (json: string) => json.replace(bookkeeping, "").replace(/^\{|,?\}$/g, "").replace(/(^|[,{])"(\w+)":/g, (_, lead: string, key: string) => `${lead === "," ? ", " : lead}${key}: `);

/** A mission's summary without its first coordinates, for where the map shows them. */
export const unplaced = (summary: string) => summary.replace(/, beginning( \([-\d., ]+ m\))+/, "");

const firmwares: Record<string, string> = { ardupilot: "ArduPilot", px4: "PX4" };

export const firmware = (name: string) => firmwares[name] ?? name;

export type Tone = "" | "good" | "warn" | "bad";

/** A vehicle's state in a word or two. */
export function standing(v: Vehicle): { text: string; tone: Tone } {
  const mode = v.mode?.value;
  if (!v.link || !mode) return { text: "Not heard yet", tone: "warn" };
  if (v.link.stale) return { text: `No contact for ${age(v.link.age_s)}`, tone: "bad" };
  const state = mode.armed ? (mode.in_air ? "flying" : "armed") : "disarmed";
  if (v.control.by) return { text: `${v.control.by === "operator" ? "Stopped" : `${sentence(v.control.by)} has it`} · ${state}`, tone: "warn" };
  if (!mode.armed) return { text: "Disarmed", tone: "" };
  const doing = v.order?.status === "running" ? spaced(v.order.name) : mode.word;
  return { text: mode.in_air ? `Flying · ${doing}` : "Armed", tone: "good" };
}

/** The least of 1, 2, 5, 10, 20 ... that is no smaller than `least`. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return [1, 2, 5].map((n) => n * power).find((step) => step >= least) ?? 10 * power;
}
