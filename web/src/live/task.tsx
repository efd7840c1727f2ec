import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { post } from "../api";
import { compact } from "../format";
import { Icon } from "../icons";
import { Choice, Problem, useRequest } from "../parts";
import type { Task, Vehicle } from "../types";

const ends: Record<string, string> = { finished: "Finished", failed: "Failed", interrupted: "Cancelled", budget: "Out of budget", provider: "Model failed", gate: "Lost the gate" };

interface Props {
  model: string;
  vehicle: Vehicle;
  task: Task | null;
  /** It makes room for a panel or an approval, and keeps what was typed. */
  hidden: boolean;
  brief: boolean;
}

export function TaskBox({ model, vehicle, task, hidden, brief }: Props) {
  const [text, setText] = useState("");
  const [pilot, setPilot] = useState<"loop" | "planner">("loop");
  const request = useRequest();
  const running = task !== null && task.outcome === null;
  const start = (body: object) => request.run(() => post("/task", { vehicle: vehicle.id, ...body }));
  const submit = (e: Event) => {
    e.preventDefault();
    if (text.trim()) void start({ pilot, task: text });
  };
  const keys = (e: KeyboardEvent) => {
    if (e.key === "Enter" && (e.ctrlKey || e.metaKey)) submit(e);
    if (e.key === "Escape") (e.target as HTMLElement).blur();
  };
  return (
    <section class="card task" aria-label="Task" hidden={hidden || (!running && (brief || (!model && vehicle.mode?.value.armed)))}>
      <header>
        <h2>Task</h2>
        {task && <span class={`tag ${running ? "good" : task.outcome?.end === "finished" ? "" : "warn"}`}>{task.outcome ? (ends[task.outcome.end] ?? task.outcome.end) : "Running"}</span>}
        {running ? <button onClick={() => request.run(() => post("/task/cancel", { vehicle: vehicle.id }))}>Cancel</button> : <span class="dim model">{model}</span>}
      </header>
      {task && !brief && <Steps task={task} />}
      {!running && model && (
        <form onSubmit={submit}>
          <textarea aria-label="What to do" rows={2} maxLength={2000} placeholder="Take off, fly a 20 m square and come home." value={text} onInput={(e) => setText(e.currentTarget.value)} onKeyDown={keys} />
          <div class="row">
            <Choice label="Pilot" options={{ loop: "Step by step", planner: "Plan first" }} value={pilot} onChange={setPilot} />
            <button class="primary" disabled={request.busy || !text.trim()} title="Ctrl+Enter">
              Fly
            </button>
          </div>
        </form>
      )}
      {!running && !model && (
        <>
          {vehicle.simulated && (
            <button class={task ? "" : "primary"} disabled={request.busy} onClick={() => start({ pilot: "example" })}>
              <Icon name="play" />
              Fly the example
            </button>
          )}
          {!task && (
            <p class="dim">
              {vehicle.simulated && "It takes off, flies a 20 m square and comes home. "}
              To type tasks here, start mavgate with <code>--model</code>. An MCP host can connect to <code>{location.host}/mcp</code>.
            </p>
          )}
        </>
      )}
      <Problem text={request.error} />
    </section>
  );
}

function Steps({ task: { task, lines, outcome } }: { task: Task }) {
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    if (!list.current?.matches(":hover, :focus")) list.current?.scrollTo({ top: list.current.scrollHeight });
  }, [lines.length, lines.at(-1)?.text]);
  return (
    <>
      <p class="asked">{task}</p>
      {lines.length > 0 && (
        <ol class="steps" ref={list} tabIndex={0} aria-label="Steps">
          {lines.map(({ kind, text }) => (
            <li class={kind}>{kind === "call" ? text.replace(/\{.*/s, compact) : text}</li>
          ))}
        </ol>
      )}
      {outcome?.end !== "interrupted" && <Problem tone="warn" text={outcome?.why} />}
      {outcome?.observed && (
        <p role="status">
          <span class="dim">Telemetry at its end:</span> {outcome.observed}
        </p>
      )}
    </>
  );
}
