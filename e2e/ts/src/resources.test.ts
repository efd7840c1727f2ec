import assert from "node:assert/strict";
import { test } from "node:test";
import { clients } from "./clients.js";
import { Sandbox } from "./mavgate.js";

// Elicitation wraps the daemon's catalog, which must not hide its resources.
const flags = ["--sim", "--approval", "operator", "--trust-elicitation"];

for (const [name, connect] of Object.entries(clients)) {
  for (const way of ["HTTP", "stdio"]) {
    test(`${name} over ${way} reads telemetry as a resource`, { timeout: 60_000 }, async (t) => {
      const sandbox = new Sandbox();
      t.after(() => sandbox.close());
      const connection = await connect(way === "HTTP" ? await sandbox.serve(flags) : sandbox.stdio(flags));
      try {
        const { contents } = await connection.readResource("mavgate://vehicles/drone/capabilities");
        assert.equal(JSON.parse(contents[0]?.text ?? "{}").adapter, "sim");
        await assert.rejects(connection.readResource("mavgate://vehicles/drone/streams/smell"), /not found/i);
      } finally {
        await connection.close();
      }
    });
  }
}
