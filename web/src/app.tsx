import { useEffect, useRef, useState } from "preact/hooks";
import { Banners } from "./banners";
import { useFeed } from "./feed";
import { count } from "./format";
import logo from "./icon.svg";
import { IconButton } from "./icons";
import { Keys } from "./keys";
import { Live } from "./live/live";
import { Choice, Problem } from "./parts";
import { Flights, useSettled } from "./replay/flights";
import { Stop } from "./stop";
import { switchTheme } from "./theme";

export function App() {
  const wanted = useRef("");
  const feed = useFeed(wanted);
  const [view, setView] = useState<"live" | "flights">("live");
  const [keys, showKeys] = useState(false);
  const [picked, pick] = useState("");
  const vehicles = feed.update?.vehicles ?? [];
  // A stop follows the operator's choice at once, even when the daemon's updates do not.
  const chosen = vehicles.some((v) => v.id === picked) ? picked : (feed.update?.chosen ?? "");
  wanted.current = chosen;

  const armed = vehicles.filter((v) => v.mode?.value.armed && !v.mode.stale).map((v) => v.id);
  const settled = useSettled(armed);

  const waiting = feed.update?.approvals.length ?? 0;
  const lost = feed.lost !== undefined;
  useEffect(() => {
    document.title = lost ? "No contact · mavgate" : waiting ? `(${waiting}) Approval needed · mavgate` : "mavgate";
  }, [lost, waiting]);

  if (feed.turnedAway) return <Door problem="the daemon has been restarted, and this tab can no longer watch or stop an aircraft" />;
  return (
    <div class={`app ${lost ? "lost" : ""}`}>
      <header class="bar">
        <Stop vehicles={vehicles} chosen={chosen} />
        <h1 title={feed.setup?.version}>
          <img src={logo} alt="" />
          <span>mavgate</span>
        </h1>
        {feed.setup?.desk && <Choice label="View" options={{ live: "Live", flights: "Flights" }} value={view} onChange={setView} />}
        <div class="extras">
          <IconButton icon="keys" label="Keyboard shortcuts" pressed={keys} onClick={() => showKeys(!keys)} />
          <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        </div>
      </header>
      <Banners feed={feed} chosen={chosen} />
      {view === "flights" && waiting > 0 && (
        <div class="banner warn" role="alert">
          <p>
            <b>{count(waiting, "request")} for your approval.</b>
          </p>
          <button onClick={() => setView("live")}>Show</button>
        </div>
      )}
      {keys && <Keys onClose={() => showKeys(false)} />}
      {feed.setup && (view === "live" ? <Live feed={feed} setup={feed.setup} chosen={chosen} onChoose={pick} /> : <Flights setup={feed.setup} armed={armed} settled={settled} />)}
    </div>
  );
}

/** What a browser without a session token sees. */
export function Door({ problem }: { problem: string }) {
  return (
    <main class="door card">
      <h1>
        <img src={logo} alt="" />
        mavgate
      </h1>
      <Problem text={problem} />
      <p>The console is the operator's. To open it, run this where the daemon runs, and follow its link:</p>
      <pre>mavgate console</pre>
      <p>
        To hold the aircraft at once, run <code>mavgate stop</code> there.
      </p>
      <p class="dim">
        MCP hosts connect to <code>{location.origin}/mcp</code>.
      </p>
    </main>
  );
}
