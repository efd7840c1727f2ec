import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** The binary that `make build` leaves. */
const binary = fileURLToPath(new URL("../../bin/mavgate", import.meta.url));

const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((dir) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(dir, name)));
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
const noBrowser = "no Chromium is on the PATH; install it, or set CHROMIUM to its file";

/** Why the browser tests are left out, if they are. With CI=true they fail instead. */
export const skip = !executablePath && process.env.CI !== "true" && noBrowser;

export function openBrowser() {
  if (!executablePath) throw new Error(noBrowser);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A daemon with a home folder of its own. */
export class Daemon {
  readonly home = mkdtempSync(join(tmpdir(), "mavgate-console-"));
  private readonly env = { HOME: this.home, XDG_STATE_HOME: this.home, XDG_CONFIG_HOME: this.home };
  private child?: ChildProcess;
  /** The link in its banner. */
  link = "";

  constructor(private readonly flags: string[]) {}

  /** Starts it, after a restart on the address that it had. */
  async start(): Promise<this> {
    const address = this.link ? new URL(this.link).host : "127.0.0.1:0";
    const child = (this.child = spawn(binary, ["serve", "--http", address, "--state-dir", join(this.home, "state"), ...this.flags], { env: this.env, stdio: ["ignore", "ignore", "pipe"] }));
    let log = "";
    this.link = await new Promise<string>((resolve, reject) => {
      child.stderr.on("data", (chunk: Buffer) => {
        const found = /(http:\S+#ticket=\S+)\s/.exec((log += chunk.toString()));
        if (found) resolve(found[1]!);
      });
      child.on("close", () => reject(new Error(`serve ended: ${log}`)));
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

  async kill(): Promise<void> {
    if (this.child?.kill("SIGKILL")) await once(this.child, "close");
  }

  async close(): Promise<void> {
    await this.kill();
    rmSync(this.home, { recursive: true, force: true });
  }
}
