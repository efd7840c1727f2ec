import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { explain } from "./api";
import { sentence, type Tone } from "./format";
import { Icon, IconButton } from "./icons";

/** Runs requests for a form, and keeps the last refusal to show beside it. */
export function useRequest() {
  const [state, set] = useState({ busy: false, error: "" });
  const run = async (work: () => Promise<unknown>) => {
    set({ busy: true, error: "" });
    try {
      await work();
      set({ busy: false, error: "" });
    } catch (error) {
      set({ busy: false, error: explain(error) });
    }
  };
  return { ...state, run };
}

export function Problem({ text, tone = "bad" }: { text?: string; tone?: Tone }) {
  if (!text) return null;
  return (
    <p class={`problem ${tone}`} role="alert">
      <Icon name="alert" />
      <span>{sentence(text)}</span>
    </p>
  );
}

/** The page has no modal dialog, since nothing may stand between the operator and a stop. */
export function Panel(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const panel = useRef<HTMLElement>(null);
  // At once, or it would take the focus from a field that a quick hand has reached.
  useLayoutEffect(() => {
    const [opener, own] = [document.activeElement, panel.current!];
    own.focus();
    return () => {
      if (opener instanceof HTMLElement && (document.activeElement === document.body || own.contains(document.activeElement))) opener.focus();
    };
  }, []);
  return (
    <section class="card panel" aria-label={props.title} tabIndex={-1} ref={panel} onKeyDown={(e) => e.key === "Escape" && props.onClose()}>
      <header>
        <h2>{props.title}</h2>
        <IconButton icon="close" label="Close" onClick={props.onClose} />
      </header>
      {props.children}
    </section>
  );
}

export function Choice<T extends string>(props: { label: string; options: Record<T, string>; value: T; onChange: (value: T) => void }) {
  return (
    <div class="choice" role="group" aria-label={props.label}>
      {(Object.keys(props.options) as T[]).map((option) => (
        <button type="button" key={option} aria-pressed={option === props.value} onClick={() => props.onChange(option)}>
          {props.options[option]}
        </button>
      ))}
    </div>
  );
}

/** One instrument. With `stale`, which says how old it is, its value is greyed and struck out. */
export function Gauge(props: { label: string; value: string; unit?: string; note?: string; tone?: Tone; stale?: string }) {
  return (
    <div class={`gauge ${props.stale ? "stale" : (props.tone ?? "")}`} role="group" aria-label={props.label}>
      <span class="label">{props.label}</span>
      <span class={`value ${props.value.length > 9 ? "long" : ""}`}>
        {props.value}
        {props.unit && <small> {props.unit}</small>}
      </span>
      <span class="note" title={props.note}>
        {props.stale || props.note || "\u00a0"}
      </span>
    </div>
  );
}

export function Figures({ of }: { of: Record<string, string> }) {
  return (
    <dl class="figures">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
