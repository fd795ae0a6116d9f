import { expect, test } from "vitest";
import { accessibilityFaults } from "../support/axe";
import { MCP_SERVER } from "../support/mcp";
import { MAIN, type OpenClawState } from "../support/openclaw";
import { engine, TestPlugin } from "../support/plugins";
import { id } from "../support/webdriver";
import { openWorkspace, pick, say } from "./workspace";

const greeting = (source: OpenClawState) => source.chat(MAIN).exchange("Good morning.", "Good morning!");

const configSchema = {
  type: "object",
  additionalProperties: false,
  properties: {
    mode: { type: "string", enum: ["fast", "deep"], default: "fast" },
    depth: { type: "integer", minimum: 1 },
    apiKey: { type: "string" },
    store: {
      type: "object",
      properties: {
        skip: { type: "array", items: { type: "string", pattern: "^agent:" } },
        more: { type: "object" },
      },
    },
  },
};

test("a plugin is linked, configured, quarantined, retried, disabled and uninstalled", async () => {
  const { desktop, app } = await openWorkspace(greeting);
  const members = `assemble: ({ messages, prompt }) => {
    if (prompt.includes("storm")) throw new Error("Lost its bearings");
    return { messages, estimatedTokens: 0 };
  },`;
  const register = `${engine(members)} api.registerChannel({ id: "flags" }); trace("config", api.pluginConfig);`;
  const uiHints = { depth: { label: "Search depth" }, store: { advanced: true } };
  const plugin = new TestPlugin(desktop, "traced", register, {
    kind: "context-engine",
    configSchema,
    uiHints,
  });
  const [row, menu] = [id("plugin-traced"), id("plugin-menu-traced")];
  await app.openPage("plugins");
  await app.see(id("active-engine"), "legacy");
  await app.click(id("install-plugin"));
  await app.see("dialog", "runs with your rights");
  await app.click(id("link-folder"));
  await app.type(id("plugin-spec"), plugin.dir);
  await app.screenshot("plugin-install");
  await app.click(id("confirm"));
  await app.see(id("active-engine"), "traced");
  await app.click(`${id("plugin-details")} button`);
  await app.see(row, "registerChannel");
  await app.screenshot("plugins");
  expect(await accessibilityFaults(app, "main")).toEqual([]);

  await app.click(id("configure-plugin"));
  await app.choose(id("config-mode"), '"deep"');
  await app.type(id("config-depth"), "1.5");
  await app.click(id("confirm"));
  await app.see(id("config-error-depth"), "whole number");
  await app.type(id("config-depth"), "3");
  await app.click(`${id("advanced-options")} button`);
  await app.type(id("config-store.more"), '{"port": 7}');
  await app.type(id("config-store.skip"), "cron");
  await app.click(id("confirm"));
  await app.see(id("config-error-store.skip"), "must match ^agent:");
  await app.screenshot("plugin-settings");
  expect(await accessibilityFaults(app, "main")).toEqual([]);
  await app.type(id("config-store.skip"), "agent:cron");
  await app.click(id("confirm"));
  await app.see(id("toast"), "Saved");
  expect(plugin.calls("config").at(-1)).toMatchObject({
    mode: "deep",
    depth: 3,
    store: { skip: ["agent:cron"], more: { port: 7 } },
  });

  await app.click(id("close-page"));
  await say(app, "A storm is coming.", "Reply 1.");
  await app.click(id("status-plugins"));
  await app.see(id("error"), "Lost its bearings");
  await app.see(row, "Quarantined");
  await app.screenshot("plugin-quarantined");
  await app.click(id("retry-engine"));
  await app.see(id("active-engine"), "traced");
  await app.gone(id("status-plugins"));

  await pick(app, menu, "disable");
  await app.see(".notice-warning", "is off");
  await app.click(id("enable-plugin"));
  await app.see(id("active-engine"), "traced");
  await app.choose(id("engine"), "recall");
  await app.see(id("active-engine"), "recall");
  await pick(app, menu, "uninstall");
  await app.click(id("confirm"));
  await app.gone(row);
});

test("a memory plugin takes its slot and keeps its secret, and a missing Node is explained", async () => {
  const { desktop, app } = await openWorkspace(greeting, { dark: true, small: true });
  const plugin = new TestPlugin(desktop, "notes", `trace("config", api.pluginConfig);`, {
    kind: "memory",
    configSchema,
  });
  const plugins = {
    load: { paths: [plugin.dir] },
    entries: { notes: { config: { apiKey: "low-water-mark" } } },
  };
  desktop.writeSettings(JSON.stringify({ plugins }));
  await app.openPage("plugins");
  await app.scrollTo(id("plugin-notes"), "not in the memory slot");
  await app.choose(id("memory-slot"), "notes");
  await app.scrollTo(id("plugin-notes"), "Running");
  await app.click(id("configure-plugin"));
  expect(await app.all(id("config-apiKey"))).toMatchObject([{ value: "" }]);
  await app.type(id("config-depth"), "2");
  await app.screenshot("plugin-settings-small-dark");
  await app.click(id("confirm"));
  await app.see(id("toast"), "Saved");
  expect(plugin.calls("config").at(-1)).toMatchObject({ apiKey: "low-water-mark", depth: 2 });

  desktop.writeSettings(JSON.stringify({ plugins: { nodePath: desktop.path("nowhere") } }));
  await app.scrollTo(id("node-problem"), "Node is not there");
  await app.see(`${id("install-plugin")}:disabled`);
  await app.screenshot("plugins-no-node");
});

test("an MCP server is tried and added, shows its tools and its failure, and is switched off and removed", async () => {
  const { desktop, app } = await openWorkspace(greeting, { dark: true, small: true });
  const [tides, menu] = [id("server-tides"), id("server-menu-tides")];
  await app.openPage("plugins");
  await app.click(id("add-server"));
  await app.see("dialog", "runs with your rights");
  await app.type(id("server-name"), "tides");
  await app.type(id("server-command"), `node "${MCP_SERVER}" dying`);
  await app.type(id("server-values"), "TIDE_TOKEN=low-water-mark");
  await app.click(id("confirm"));
  await app.see(id("error"), "The token (hidden) has expired");
  await app.screenshot("mcp-add");
  await app.type(id("server-command"), `node "${MCP_SERVER}"`);
  await app.click(id("confirm"));
  await app.click(`${id("server-tools")} button`);
  await app.scrollTo(tides, "Tells high tide.");
  await app.screenshot("mcp-tools");
  expect(await accessibilityFaults(app, "main")).toEqual([]);

  await pick(app, menu, "disable");
  await app.see(tides, "Off");
  await desktop.call("mcp.configure", { name: "tides", changes: { args: [MCP_SERVER, "dying"] } });
  await pick(app, menu, "enable");
  await app.see(tides, "has expired");
  await app.see(id("status-plugins"), "MCP server tides failed");
  await app.screenshot("mcp-failed");
  await pick(app, menu, "remove");
  await app.click(id("confirm"));
  await app.gone(tides);
  expect(await desktop.call("mcp.list", {})).toEqual({ servers: [] });
});
