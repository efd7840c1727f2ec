import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

/** A Chat Completions server that says `words` and makes one call, and then ends the task. */
export async function serveModel(words: string, name: string, args: object) {
  const server = createServer(async (request, response) => {
    if (!request.url?.endsWith("/chat/completions")) return response.writeHead(404).end();
    const { messages } = JSON.parse(await text(request)) as { messages: { role: string }[] };
    const first = !messages.some((m) => m.role === "tool");
    const delta = first ? { content: words, tool_calls: [{ index: 0, id: "call_1", type: "function", function: { name, arguments: JSON.stringify(args) } }] } : { content: "That was refused." };
    const chunk = { choices: [{ index: 0, delta, finish_reason: first ? "tool_calls" : "stop" }], usage: { prompt_tokens: 1, completion_tokens: 1 } };
    return response.writeHead(200, { "Content-Type": "text/event-stream" }).end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}
