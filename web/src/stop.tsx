import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { post, Refusal } from "./api";
import { count, sentence, spaced, type Tone } from "./format";
import { Icon, IconButton } from "./icons";
import type { Vehicle } from "./types";

const orders = ["hold", "return", "land"] as const;
type Order = (typeof orders)[number];

const slowMs = 3000;
const shownMs = 4000;
const listed = 5;

interface Report {
  vehicle: string;
  failed: boolean;
  message: string;
}

interface Word {
  tone: Tone;
  lines: string[];
}

function wordOf(reports: Report[]): Word {
  const failed = reports.filter((r) => r.failed);
  const shown = failed.length > 0 ? failed : reports;
  // The banner says that agents are locked out.
  const lines = shown.slice(0, listed).map((r) => `${r.vehicle}: ${r.message.replace(/; agents are locked out[^;]*/, "").replace(/^\w+/, spaced)}`);
  if (shown.length > listed) lines.push(`and ${count(shown.length - listed, "more vehicle")}`);
  return { tone: failed.length > 0 ? "bad" : "good", lines };
}

/** Hold, return and land. They are never disabled, never ask twice, and do not depend on the page's updates. */
export function Stop({ vehicles, chosen }: { vehicles: Vehicle[]; chosen: string }) {
  const [word, setWord] = useState<Word>();
  const presses = useRef(0);
  const fleet = vehicles.length > 1;

  const stop = async (then: Order, vehicle: string) => {
    const answer = post<{ vehicles: Report[] }>("/stop", { then, vehicle });
    const press = ++presses.current;
    const say = (w?: Word) => press === presses.current && setWord(w);
    say({ tone: "", lines: [`Sending ${then}…`] });
    const slow = setTimeout(() => say({ tone: "warn", lines: [`${sentence(then)} is not confirmed yet. Be ready to take over on the radio.`] }), slowMs);
    try {
      const result = wordOf((await answer).vehicles);
      say(result);
      if (result.tone === "good") setTimeout(say, shownMs);
    } catch (error) {
      const why = error instanceof Refusal ? `was refused: ${error.message}` : "may NOT have been sent: the daemon did not answer";
      say({ tone: "bad", lines: [`${sentence(then)} ${why}. Take over on the radio.`] });
    } finally {
      clearTimeout(slow);
    }
  };

  const one = useRef("");
  one.current = fleet ? chosen : "";
  useLayoutEffect(() => {
    const listen = (e: KeyboardEvent) => {
      const order = orders.find((o) => e.code === `Key${o[0]!.toUpperCase()}`);
      // On some keyboards these chords type a letter of their own, which in a field is what is meant.
      const types = e.target instanceof Element && e.target.matches("input, textarea") && !/^[a-z]$/i.test(e.key);
      if (!e.altKey || !e.shiftKey || e.ctrlKey || e.metaKey || e.repeat || types || (!order && e.code !== "KeyA")) return;
      e.preventDefault();
      void stop(order ?? "hold", order ? one.current : "");
    };
    addEventListener("keydown", listen, { capture: true });
    return () => removeEventListener("keydown", listen, { capture: true });
  }, []);

  const buttons = (vehicle: string, whom: string, small = false) =>
    orders.map((order) => {
      const label = `${sentence(order)} ${whom}`.trim();
      const chord = small ? undefined : `Alt+Shift+${order[0]!.toUpperCase()}`;
      return (
        <button key={order} class={order} aria-label={label} aria-keyshortcuts={chord} title={`${label}, and lock agents out${chord ? ` (${chord})` : ""}`} onClick={() => void stop(order, vehicle)}>
          <Icon name={order} />
          <span>{sentence(order)}</span>
        </button>
      );
    });

  return (
    <div class={`stop ${fleet ? "many" : ""}`}>
      <div class="one" role="group" aria-label="Stop">
        {fleet && <span class="whom">{chosen}</span>}
        {buttons(one.current, one.current)}
      </div>
      {fleet && (
        <div class="all" role="group" aria-label="Stop all">
          <span class="whom">All {vehicles.length}</span>
          {buttons("", "all", true)}
        </div>
      )}
      <div role="status">
        {word && (
          <div class={`toast card ${word.tone}`}>
            <div>
              {word.lines.map((line) => (
                <p>{line}</p>
              ))}
            </div>
            <IconButton icon="close" label="Dismiss" onClick={() => setWord(undefined)} />
          </div>
        )}
      </div>
    </div>
  );
}
