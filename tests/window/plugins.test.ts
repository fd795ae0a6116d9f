import { expect, test } from "vitest";
import { MCP_SERVER } from "../support/mcp";
import { MAIN, type OpenClawState } from "../support/openclaw";
import { id } from "../support/webdriver";
import { openWorkspace, pick } from "./workspace";

const greeting = (source: OpenClawState) => source.chat(MAIN).exchange("Good morning.", "Good morning!");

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
  await app.see(tides, "Tells high tide.");
  await app.screenshot("mcp-tools");

  await pick(app, menu, "disable");
  await app.see(tides, "Off");
  await desktop.call("mcp.configure", { name: "tides", changes: { args: [MCP_SERVER, "dying"] } });
  await pick(app, menu, "enable");
  await app.see(tides, "has expired");
  await app.screenshot("mcp-failed");
  await pick(app, menu, "remove");
  await app.click(id("confirm"));
  await app.gone(tides);
  expect(await desktop.call("mcp.list", {})).toEqual({ servers: [] });
});
