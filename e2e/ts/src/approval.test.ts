import assert from "node:assert/strict";
import { test } from "node:test";
import { clients } from "./clients.js";
import { Sandbox } from "./mavgate.js";

const flags = ["--sim", "--approval", "operator", "--trust-elicitation"];

for (const [name, connect] of Object.entries(clients)) {
  for (const way of ["HTTP", "stdio"]) {
    test(`${name} over ${way} puts a launch to its user`, { timeout: 60_000 }, async (t) => {
      const sandbox = new Sandbox();
      t.after(() => sandbox.close());
      const target = way === "HTTP" ? await sandbox.serve(flags) : sandbox.stdio(flags);
      const connection = await connect(target, (question) => (question.includes(" 5 m") ? "accept" : "decline"));
      try {
        await connection.listTools();
        const launch = async (altitude_m: number) =>
          (await connection.callTool("takeoff", { altitude_m, arm: true, confirm: true })).structuredContent as Record<string, unknown>;
        assert.equal((await launch(40))["rule"], "approval.denied");
        assert.equal((await launch(5))["takeoff_started"], true);
      } finally {
        await connection.close();
      }
    });
  }
}
