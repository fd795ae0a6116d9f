/** Runs one OpenClaw plugin for Creel. Creel keeps the order, the time limits and the checks of results. */

import { createApi } from "./api";
import { listCommands, runCommand } from "./commands";
import { callEngine, disposeEngines, engineFactories, openEngine } from "./engines";
import { fireHook, hookNames } from "./hooks";
import { reserveStdout } from "./lines";
import { loadEntry } from "./loading/entry";
import { withRemedy } from "./loading/remedies";
import { serveSdk } from "./loading/sdk";
import { log } from "./log";
import { buildMemoryPrompt, hasMemoryPrompt } from "./memory";
import { type Plugin, plugin, setPlugin } from "./plugin";
import { compactionProviders, summarize } from "./providers";
import { type Request, serve } from "./rpc";
import { startServices, stopServices } from "./services";
import { callTool, listTools, toolNames } from "./tools";
import { finishLoading } from "./unsupported";
import { messageOf } from "./values";

async function load(described: Plugin) {
  setPlugin(described);
  try {
    for (const entry of described.entries) await (await loadEntry(entry)).register(createApi(entry));
  } catch (error) {
    throw withRemedy(error, described.root);
  }
  return {
    engines: [...engineFactories.keys()],
    compactionProviders: [...compactionProviders.values()].map(({ id, label }) => ({
      id,
      label: label ?? id,
    })),
    tools: await toolNames(),
    commands: listCommands(),
    hooks: hookNames(),
    memory: hasMemoryPrompt(),
    unsupported: finishLoading(),
  };
}

async function start(_: unknown, request: Request) {
  const { config, workspaceDir } = plugin();
  await startServices();
  await fireHook({ name: "gateway_start", context: { config, workspaceDir } }, request);
}

async function stop(_: unknown, request: Request) {
  await fireHook({ name: "gateway_stop" }, request);
  await stopServices();
  await disposeEngines();
}

reserveStdout();
serveSdk();
process.on("unhandledRejection", (reason) => log.error(`Unhandled rejection: ${messageOf(reason)}`));
process.on("uncaughtException", (error) => {
  console.error(error);
  process.exit(1);
});
serve(
  {
    ping: () => null,
    load,
    start,
    stop,
    summarize,
    hook: fireHook,
    "engine.open": openEngine,
    "engine.call": callEngine,
    "tools.list": listTools,
    "tool.call": callTool,
    "command.run": runCommand,
    "memory.prompt": buildMemoryPrompt,
  },
  () => process.exit(0),
);
