/** The `api` that a plugin's `register` gets. */

import { registerCommand } from "./commands";
import type { OpenClawPluginApi } from "./contract";
import { withDefaults } from "./defaults";
import { engineFactories } from "./engines";
import { on, onEvent } from "./hooks";
import { log } from "./log";
import { memoryPrompt } from "./memory";
import { plugin } from "./plugin";
import { compactionProviders } from "./providers";
import { createRuntime } from "./runtime";
import { resolveUserPath } from "./sdk/paths";
import { services } from "./services";
import { registerTool } from "./tools";
import { reportUnsupported, standIn } from "./unsupported";
import { type Fields, isName } from "./values";

/** Groups of members that OpenClaw always has. */
const LACKING = ["agent", "lifecycle", "runContext", "session"];

/** As in OpenClaw, a malformed registration costs the plugin only that registration. */
function wellFormed(what: string, name: unknown, work: unknown): boolean {
  const sound = isName(name) && typeof work === "function";
  if (!sound) log.warn(`Ignored ${what} that lacks its name or its function.`);
  return sound;
}

export function createApi(source: string): OpenClawPluginApi {
  const { id, root, manifest, config, pluginConfig } = plugin();
  const text = (value: unknown) => (isName(value) ? value : undefined);
  const api: OpenClawPluginApi = {
    id,
    name: text(manifest.name) ?? id,
    version: text(manifest.version),
    description: text(manifest.description),
    source,
    rootDir: root,
    registrationMode: "full",
    config,
    pluginConfig: withDefaults(manifest.configSchema, pluginConfig ?? {}) as Fields,
    logger: log,
    runtime: createRuntime(),
    resolvePath: (path) => resolveUserPath(path, root),
    registerTool,
    on(name, handler, options) {
      if (wellFormed("a hook", name, handler)) on(name, handler, options);
    },
    registerHook(events, handler) {
      for (const name of [events].flat()) if (wellFormed("a hook", name, handler)) onEvent(name, handler);
    },
    registerContextEngine(engineId, factory) {
      if (wellFormed("a context engine", engineId, factory)) engineFactories.set(engineId, factory);
    },
    registerCompactionProvider(provider) {
      if (wellFormed("a compaction provider", provider?.id, provider?.summarize)) {
        compactionProviders.set(provider.id, provider);
      }
    },
    registerCommand(command) {
      if (wellFormed("a command", command?.name, command?.handler)) registerCommand(command);
    },
    registerService(service) {
      if (wellFormed("a service", service?.id, service?.start)) services.push(service);
    },
    registerMemoryCapability({ promptBuilder, ...others }) {
      if (promptBuilder) api.registerMemoryPromptSection(promptBuilder);
      for (const part of ["flushPlanResolver", "runtime", "publicArtifacts"]) {
        if (others[part]) reportUnsupported(`api.registerMemoryCapability: ${part}`);
      }
    },
    registerMemoryPromptSection(builder) {
      if (wellFormed("a memory prompt", id, builder)) memoryPrompt.section = builder;
    },
    registerMemoryPromptSupplement(builder) {
      if (wellFormed("a memory prompt", id, builder)) memoryPrompt.supplements.push(builder);
    },
  };
  return new Proxy(api, {
    get(target, key) {
      if (key in target || typeof key === "symbol") return Reflect.get(target, key);
      return /^register[A-Z]/.test(key) || LACKING.includes(key) ? standIn(`api.${key}`) : undefined;
    },
  });
}
