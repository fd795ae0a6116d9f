// @ts-check
// An MCP server made with the official SDK. Its argument chooses how it behaves.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const [manner, detail = ""] = process.argv.slice(2);
const { JOURNAL, TIDE_TOKEN } = process.env;
const PICTURE =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const note = (/** @type {string} */ line) => JOURNAL && appendFileSync(JOURNAL, `${line}\n`);
const text = (/** @type {string} */ text) => ({ content: [{ type: /** @type {const} */ ("text"), text }] });

function tides() {
  const server = new McpServer({ name: "tides", version: "1" });
  const harbour = z.object({ name: z.string(), depth: z.number().positive().nullable() });
  const inputSchema = { from: harbour, to: harbour.optional(), $top: z.tuple([z.number(), z.string()]) };
  server.registerTool("route.plan", { description: "Plans a route.", inputSchema }, (given) =>
    text(JSON.stringify(given)),
  );
  server.registerTool(
    "high_tide",
    { description: "Tells high tide.", inputSchema: { at: z.string() } },
    ({ at }) => text(`High tide at ${at} is at noon.`),
  );
  server.registerTool("chart", {}, () => ({
    content: [
      { type: "text", text: "The chart:" },
      { type: "image", mimeType: "image/png", data: PICTURE },
      { type: "audio", mimeType: "audio/wav", data: PICTURE },
      { type: "resource", resource: { uri: "chart://legend", text: "Blue is deep." } },
    ],
  }));
  server.registerTool("environment", {}, () => text(JSON.stringify(process.env)));
  server.registerTool("refuse", {}, () => ({ ...text("No such harbour."), isError: true }));
  server.registerTool("crash", {}, () => {
    console.error("Ran aground.");
    process.exit(3);
  });
  server.registerTool("hang", {}, ({ signal }) => {
    note("hangs");
    return new Promise(() => signal.addEventListener("abort", () => note("cancelled")));
  });
  server.registerTool("learn", {}, () => {
    server.registerTool("low_tide", {}, () => text("At six."));
    return text("Learnt.");
  });
  return server;
}

/** Lists the tools in `detail` as they are, however odd. */
function listing() {
  const server = new McpServer({ name: "listing", version: "1" }, { capabilities: { tools: {} } });
  server.server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: JSON.parse(detail) }));
  return server;
}

async function serveHttp() {
  const { StreamableHTTPServerTransport } = await import(
    "@modelcontextprotocol/sdk/server/streamableHttp.js"
  );
  const sessions = new Map();
  createServer(async (request, response) => {
    const { authorization, "mcp-session-id": id } = request.headers;
    if (authorization !== `Bearer ${TIDE_TOKEN}`)
      return response.writeHead(403).end(`${authorization} is wrong`);
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    if (id) return sessions.get(id).handleRequest(request, response);
    const session = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, session),
    });
    await tides().connect(session);
    await session.handleRequest(request, response);
  }).listen(Number(detail), "127.0.0.1");
}

note(`started ${process.pid}`);
if (manner === "dying") {
  console.error(`The token ${TIDE_TOKEN} has expired in ${process.env.HARBOUR ?? "port"}.`);
  process.exit(2);
}
if (manner === "slow") while (!existsSync(detail)) await sleep(20);
if (manner === "noisy") {
  process.stderr.write("Ahoy! ".repeat(200_000));
  console.log('Listening…\n{"level":"info"}');
}
if (manner === "stubborn") {
  note(`started ${spawn(process.execPath, ["-e", "setTimeout(() => {}, 300_000)"]).pid}`);
  process.on("SIGTERM", () => {});
}
if (manner === "http") await serveHttp();
else await (manner === "listing" ? listing() : tides()).connect(new StdioServerTransport());
