import { expect, test } from "vitest";
import { MAIN, type OpenClawState } from "../support/openclaw";
import { ENTER, id } from "../support/webdriver";
import { openWorkspace, pick, row, say, undo } from "./workspace";

const [TRIP, HOOK] = ["agent:main:trip", "agent:main:hook:build"];

function chats(source: OpenClawState) {
  source
    .chat(HOOK, { label: "Build report", updatedAt: Date.UTC(2025, 0) })
    .exchange("Any news?", "All green.");
  source.chat("agent:work:main", { label: "Invoices" }).exchanges(20, 2000);
  source
    .chat(TRIP, { label: "Island trip" })
    .exchange("Where is the barometer?", "In the hall.")
    .exchanges(30, 2000);
  source.chat(MAIN).exchange("Good morning.", "Good morning!");
}

test("a deleted chat is found and restored; deleted for good, it is not", async () => {
  const { desktop, app } = await openWorkspace(chats);
  await app.click(row(TRIP));
  await app.see(id("message"), "Answer 30.");
  await desktop.call("sessions.delete", { key: TRIP });
  await app.see(id("read-only"), "deleted");
  await app.click(row(MAIN));
  await app.type(id("search-input"), "barometer");
  await app.click(id("search-hit"));
  await app.see(id("message", { highlighted: "true" }), "barometer");
  await app.screenshot("removed-chat");
  await app.click(id("way-back"));
  await app.see(id("composer"));

  await pick(app, id("chat-menu"), "delete");
  await app.see(id("toast"), "Deleted");
  await app.openPage("storage");
  await app.see(id("slice", { slice: "archiveBytes" }));
  await app.screenshot("storage");
  await app.click(`${id("removed", { key: TRIP })} ${id("destroy")}`);
  const preview = await app.see(id("destroy-preview"), "62 messages");
  expect(preview.text).toContain(desktop.path("openclaw"));
  await app.screenshot("destroy");
  await app.click(id("confirm"));
  await app.gone(id("removed"));
  await app.see(".sidebar", "No matches");
});

test("a cleanup does what its preview says, and asks before it destroys", async () => {
  const { desktop, app } = await openWorkspace(chats, { dark: true, small: true });
  await app.openPage("storage");
  await app.see(id("ranked"), "Island trip");
  await app.screenshot("storage-dark");
  await app.click(id("cleanup-preview"));
  await app.scrollTo(id("cleanup-step", { action: "remove" }), "Build report");
  expect((await desktop.call("sessions.removed", {})).totalCount).toBe(0);
  await app.click(id("cleanup-run"));
  await app.click(`${id("removed", { key: HOOK })} ${id("restore")}`);
  await app.see(id("toast"), "Restored “Build report”");

  await desktop.call("sessions.delete", { key: TRIP });
  await app.click(id("cleanup-rules"));
  await app.type(`${id("setting", { key: "session.maintenance.maxDiskBytes" })} input`, `1kb${ENTER}`);
  await app.see("dialog", "for good");
  await app.screenshot("budget-dark");
  await app.click(id("confirm"));
  await app.gone("dialog");
  await app.screenshot("cleanup-settings-dark");
  await app.openPage("storage");
  await app.click(id("cleanup-preview"));
  await app.scrollTo(id("cleanup-step", { action: "destroy" }), "Over the disk budget");
  await app.screenshot("cleanup-dark");
  await app.click(id("cleanup-run"));
  await app.see("dialog", "cannot be undone");
  await app.screenshot("cleanup-confirm-dark");
  expect((await desktop.call("sessions.search", { query: "barometer" })).results).toHaveLength(1);
  await app.click(id("confirm"));
  await app.scrollTo(id("cleanup-report", { done: "true" }), "destroyed for good");
  expect((await desktop.call("sessions.search", { query: "barometer" })).results).toEqual([]);
});

test("an agent is added, talked to, deleted with its chat and brought back", async () => {
  const { app } = await openWorkspace((source) =>
    source.chat(MAIN).exchange("Good morning.", "Good morning!"),
  );
  await app.click(id("open-settings"));
  await app.click(id("add-agent"));
  await app.type(id("agent-name"), `Garden${ENTER}`);
  await app.scrollTo(id("agent", { id: "garden" }));
  expect(await app.all(`${id("agent", { id: "main" })} button`)).toEqual([]);

  await pick(app, id("new-chat"), "agent-garden");
  await say(app, "When do I sow beans?", "Reply 1.");
  const chat = `${id("session-row")}[data-key^="agent:garden:"]`;
  await app.see(chat);
  await app.click(id("open-settings"));
  await app.click(`${id("agent", { id: "garden" })} button`);
  await app.see(id("agent-preview"), "1");
  await app.screenshot("delete-agent");
  await app.click(id("confirm"));
  await app.scrollTo(id("deleted-agent"), "garden");
  await app.gone(chat);
  await app.screenshot("agents");
  await undo(app, "Deleted Garden");
  await app.see(chat, "sow beans");
});
