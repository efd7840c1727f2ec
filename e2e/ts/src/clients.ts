import assert from "node:assert/strict";
import { Client as ClientV2, StreamableHTTPClientTransport as HttpV2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Sandbox } from "./mavgate.js";

export type Target = URL | ReturnType<Sandbox["stdio"]>;

export interface CallOptions {
  signal?: AbortSignal;
  onprogress?: (report: { progress: number }) => void;
}

export interface Tool {
  name: string;
  outputSchema?: object;
  annotations?: { readOnlyHint?: boolean };
}

export interface ToolResult {
  content: { type: string; text?: string }[];
  structuredContent?: unknown;
  isError?: boolean;
}

/** What the tests need of a client, whichever SDK it comes from. */
export interface Connection {
  /** From here on, the SDK checks each result against its tool's output schema. */
  listTools(): Promise<{ tools: Tool[] }>;
  callTool(name: string, args: Record<string, unknown>, options?: CallOptions): Promise<ToolResult>;
  readResource(uri: string): Promise<{ contents: { uri: string; text?: string }[] }>;
  close(): Promise<void>;
}

/** The person at a host, who answers the question in a dialog. */
export type Person = (question: string) => "accept" | "decline" | "cancel";

const asking = { capabilities: { elicitation: { form: {} } } };

const identity = { name: "mavgate-e2e", version: "1" };

async function v1(target: Target, person?: Person): Promise<Connection> {
  const client = new ClientV1(identity, person && asking);
  if (person) client.setRequestHandler(ElicitRequestSchema, ({ params }) => ({ action: person(params.message) }));
  await client.connect(target instanceof URL ? new HttpV1(target) : new StdioV1(target));
  return {
    listTools: () => client.listTools(),
    callTool: async (name, args, options) =>
      CallToolResultSchema.parse(await client.callTool({ name, arguments: args }, undefined, options)),
    readResource: (uri) => client.readResource({ uri }),
    close: () => client.close(),
  };
}

async function v2(target: Target, mode: "legacy" | "auto", revision: string, person?: Person): Promise<Connection> {
  const client = new ClientV2(identity, { versionNegotiation: { mode }, ...(person && asking) });
  if (person) client.setRequestHandler("elicitation/create", ({ params }) => ({ action: person(params.message) }));
  await client.connect(target instanceof URL ? new HttpV2(target) : new StdioV2(target));
  assert.equal(client.getNegotiatedProtocolVersion(), revision);
  return {
    listTools: () => client.listTools(),
    callTool: (name, args, options) => client.callTool({ name, arguments: args }, options),
    readResource: (uri) => client.readResource({ uri }),
    close: () => client.close(),
  };
}

/** The official clients, by name. */
export const clients: Record<string, (target: Target, person?: Person) => Promise<Connection>> = {
  "v1 session": v1,
  "v2 session": (target, person) => v2(target, "legacy", "2025-11-25", person),
  "v2 stateless": (target, person) => v2(target, "auto", "2026-07-28", person),
};
