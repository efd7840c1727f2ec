import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The binary that `make build` leaves. */
export const binary = fileURLToPath(new URL("../../../bin/mavgate", import.meta.url));

const anyPort = ["--http", "127.0.0.1:0"];

/** A private home folder, and the one daemon that runs in it. */
export class Sandbox {
  readonly home = mkdtempSync(join(tmpdir(), "mavgate-ts-"));
  readonly env = { HOME: this.home, XDG_STATE_HOME: this.home, XDG_CONFIG_HOME: this.home };

  /** What a host needs to start `mavgate stdio`. */
  stdio(flags: string[]): { command: string; args: string[]; env: Record<string, string> } {
    return { command: binary, args: ["stdio", ...anyPort, ...flags], env: this.env };
  }

  /** Starts `mavgate serve` and returns the MCP address from its banner. */
  async serve(flags: string[]): Promise<URL> {
    const daemon = spawn(binary, ["serve", ...anyPort, ...flags], { env: this.env, stdio: ["ignore", "ignore", "pipe"] });
    let log = "";
    const address = new Promise<URL>((resolve) => {
      daemon.stderr.on("data", (chunk: Buffer) => {
        log += chunk.toString();
        const found = /http:\/\/\S+\/mcp/.exec(log);
        if (found) resolve(new URL(found[0]));
      });
    });
    const ended = once(daemon, "close").then(() => Promise.reject(new Error(`serve ended: ${log}`)));
    return Promise.race([address, ended]);
  }

  /** Stops the daemon, whoever started it, and removes the folder. */
  close(): void {
    spawnSync(binary, ["shutdown", "--force"], { env: this.env });
    rmSync(this.home, { recursive: true, force: true });
  }
}
