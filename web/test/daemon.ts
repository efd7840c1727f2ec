import assert from "node:assert/strict";
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** The binary that `make build` leaves. */
const binary = fileURLToPath(new URL("../../bin/mavgate", import.meta.url));

/** How long anything is waited for. It only ends a test that has failed: nothing that passes depends on it. */
export const patienceMs = 60_000;

/** Asks until the answer is the one that is wanted, and gives that. */
export async function until<T>(ask: () => Promise<T>, wanted: (answer: T) => unknown): Promise<T> {
  for (const end = performance.now() + patienceMs; ; await setTimeout(50)) {
    const answer = await ask();
    if (wanted(answer)) return answer;
    if (performance.now() > end) throw new Error(`${wanted} never held; the last answer was ${JSON.stringify(answer)}`);
  }
}

/** A daemon with a home folder of its own. */
export class Daemon {
  readonly home = mkdtempSync(join(tmpdir(), "mavgate-console-"));
  private readonly env = { HOME: this.home, XDG_STATE_HOME: this.home, XDG_CONFIG_HOME: this.home };
  private child?: ChildProcess;
  /** The link in its banner. */
  link = "";
  /** What it has written since its last start. */
  log = "";

  constructor(private readonly flags: string[]) {}

  /** Starts it, after a restart on the address that it had. */
  async start(): Promise<this> {
    const address = this.link ? new URL(this.link).host : "127.0.0.1:0";
    const child = (this.child = spawn(binary, ["serve", "--http", address, "--state-dir", join(this.home, "state"), ...this.flags], { env: this.env, stdio: ["ignore", "ignore", "pipe"] }));
    this.log = "";
    this.link = await new Promise<string>((resolve, reject) => {
      child.stderr.on("data", (chunk: Buffer) => {
        const found = /(http:\S+#ticket=\S+)\s/.exec((this.log += chunk.toString()));
        if (found) resolve(found[1]!);
      });
      child.on("error", (error) => reject(new Error(`${error.message}; run make build`)));
      child.on("close", () => reject(new Error(`serve ended: ${this.log}`)));
    });
    return this;
  }

  /** Runs a command, and gives its output whether it succeeds or not. */
  run(...args: string[]): Promise<string> {
    return new Promise((resolve) => execFile(binary, args, { env: this.env }, (_, stdout, stderr) => resolve(stdout || stderr)));
  }

  /** Calls a tool as an agent. */
  async call(tool: string, args: object = {}): Promise<Record<string, any>> {
    return JSON.parse(await this.run("call", tool, ...Object.entries(args).map(([name, v]) => `${name}=${typeof v === "string" ? v : JSON.stringify(v)}`)));
  }

  /** Calls a tool that must be allowed, and waits for the end of what it starts. */
  async fly(tool: string, args: Record<string, unknown>): Promise<void> {
    assert.equal((await this.call(tool, args)).error, undefined);
    const end = await until(() => this.call("wait", args.vehicle ? { vehicle: args.vehicle } : {}), (result) => result.status !== "running");
    assert.equal(end.status, "done", JSON.stringify(end));
  }

  token(of: "operator" | "agent"): string {
    return readFileSync(join(this.home, "state", `${of}.token`), "utf8").trim();
  }

  /** Reads a route of the operator's API. */
  async get(path: string): Promise<Record<string, any>> {
    return (await fetch(new URL(`/api/v1${path}`, this.link), { headers: { Authorization: `Bearer ${this.token("operator")}`, Connection: "close" } })).json() as Promise<Record<string, any>>;
  }

  /** Waits until every vehicle can be launched. */
  async ready(): Promise<void> {
    const { vehicles } = await this.get("/live");
    for (const { id } of vehicles) await until(() => this.call("get_health", vehicles.length > 1 ? { vehicle: id } : {}), (health) => health.ready);
  }

  async kill(): Promise<void> {
    if (this.child?.kill("SIGKILL")) await once(this.child, "close");
  }

  async close(): Promise<void> {
    await this.kill();
    rmSync(this.home, { recursive: true, force: true });
  }
}
