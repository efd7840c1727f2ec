import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Sandbox } from "./mavgate.js";

const local = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));

// Every other scenario calls tools that exist only in the suite's own test server.
const everywhere = ["tools-list", "resources-list", "prompts-list", "server-sse-multiple-streams", "dns-rebinding-protection"];
const withSession = [...everywhere, "server-initialize", "ping", "logging-set-level"];

const runs = [
  { name: "stable suite", suite: "@modelcontextprotocol/conformance", node: 20, flags: [], scenarios: withSession },
  {
    name: "next suite, 2025-11-25",
    suite: "conformance-next",
    node: 22,
    flags: ["--spec-version", "2025-11-25"],
    scenarios: [...withSession, "server-session-lifecycle"],
  },
  {
    name: "next suite, 2026-07-28",
    suite: "conformance-next",
    node: 22,
    flags: ["--spec-version", "2026-07-28", "--expected-failures", local("expected-failures.yml")],
    scenarios: [
      ...everywhere,
      "server-stateless",
      "caching",
      "http-header-validation",
      "sep-2164-resource-not-found",
      "input-required-result-unsupported-methods",
    ],
  },
];

for (const run of runs) {
  const tooOld = parseInt(process.versions.node) < run.node && process.env.CI !== "true";
  describe(`MCP conformance: ${run.name}`, { concurrency: 2, skip: tooOld && `needs Node.js ${run.node}` }, () => {
    let sandbox: Sandbox;
    let url: URL;
    before(async () => {
      sandbox = new Sandbox();
      url = await sandbox.serve(["--sim"]);
    });
    after(() => sandbox.close());

    for (const scenario of run.scenarios) {
      test(scenario, async () => {
        const args = [local(`node_modules/${run.suite}/dist/index.js`), "server", "--url", url.href, "--scenario", scenario];
        const { stdout } = await promisify(execFile)(process.execPath, [...args, ...run.flags], {
          cwd: sandbox.home,
          timeout: 60_000,
        }).catch((failure: { stdout: string; stderr: string }) => assert.fail(failure.stdout + failure.stderr));
        assert.match(stdout, /Passed: [1-9]/);
      });
    }
  });
}
