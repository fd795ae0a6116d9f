import { expect, test } from "vitest";
import { MAIN, type OpenClawState } from "../support/openclaw";
import { type App, ENTER, id, KEY } from "../support/webdriver";
import { openWorkspace, row, say, undo } from "./workspace";

const [TRIP, BREAD, CLUB] = ["agent:main:trip", "agent:main:bread", "agent:work:discord:group:club"];
const SCOUT = "agent:main:subagent:scout";

function chats(source: OpenClawState) {
  source.chat(CLUB, { label: "Book club" }).exchanges(12, 3000);
  source.chat(BREAD, { label: "Sourdough" }).exchange("How long do I proof it?", "Overnight.");
  source.chat(TRIP, { label: "Island trip" }).exchanges(4, 1500);
  source.chat(MAIN).exchange("Good morning.", "Good morning!");
}

async function listed(app: App, keys: string[]) {
  await expect.poll(async () => (await app.all(id("session-row"))).map(({ data }) => data.key)).toEqual(keys);
}

async function fromMenu(app: App, key: string, item: string) {
  await app.rightClick(row(key));
  await app.click(id(`menu-${item}`));
}

test("a chat is renamed, pinned, archived and deleted from its menu, and each step is undone", async () => {
  const { app } = await openWorkspace(chats);
  await app.click(`${row(BREAD)} ${id("row-menu")}`);
  await app.see(id("menu-rename"));
  await app.screenshot("list-menu");
  await app.click(id("menu-rename"));
  await app.type(id("chat-name"), `Island trip${ENTER}`);
  await app.see(id("error"), TRIP);
  await app.type(id("chat-name"), `Rye${ENTER}`);
  await app.see(row(BREAD), "Rye");

  await fromMenu(app, BREAD, "pin");
  await listed(app, [BREAD, MAIN, TRIP, CLUB]);
  await fromMenu(app, BREAD, "archive");
  await listed(app, [MAIN, TRIP, CLUB]);
  await undo(app, "Archived “Rye”");
  await listed(app, [BREAD, MAIN, TRIP, CLUB]);

  await app.click(row(TRIP));
  await app.see(id("chat-title"), "Island trip");
  await fromMenu(app, TRIP, "delete");
  await listed(app, [BREAD, MAIN, CLUB]);
  await app.see(id("chat-title"), "Rye");
  await app.screenshot("list-deleted");
  await undo(app, "Deleted “Island trip”");
  await app.see(id("message"), "Answer 4.");
  await listed(app, [BREAD, MAIN, TRIP, CLUB]);
});

test("several chats are deleted by keyboard, past the main chat, which stays", async () => {
  const { app } = await openWorkspace(chats, { dark: true, small: true });
  await app.press(KEY.control, "1");
  await app.press(KEY.shift, KEY.down);
  await app.press(KEY.shift, KEY.down);
  await app.see(id("selection"), "3 selected");
  await app.screenshot("selection-dark");
  await app.press(KEY.delete);
  await app.see(id("toast"), "Deleted 2 chats. 1 stayed");
  await listed(app, [MAIN, CLUB]);
  await app.screenshot("deleted-dark");
  await app.press(KEY.control, "z");
  await listed(app, [MAIN, TRIP, BREAD, CLUB]);
});

test("a reply marks a chat that is not open as unread, until it is opened", async () => {
  const { desktop, app } = await openWorkspace(chats);
  await app.click(row(TRIP));
  await say(app, "Which ferry?", "Reply 1.");
  // The row has to have moved up before another is aimed at.
  await listed(app, [TRIP, MAIN, BREAD, CLUB]);
  await app.click(row(MAIN));
  await app.see(id("message"), "Good morning!");
  await app.see(row(TRIP), "Reply 1.");
  await app.gone(id("unread"));

  await desktop.text("sessions", "send", TRIP, "And back?");
  await app.see(`${row(TRIP)} ${id("unread")}`);
  await app.click("input[value=unread]");
  await listed(app, [TRIP]);
  await app.click(row(TRIP));
  await listed(app, []);

  await app.click("input[value=active]");
  await fromMenu(app, TRIP, "unread");
  await app.see(`${row(TRIP)} ${id("unread")}`);
  await app.click(row(TRIP));
  await app.gone(id("unread"));
});

test("the list is filtered and sorted, and a subagent is under its parent", async () => {
  const { app } = await openWorkspace((source) => {
    chats(source);
    source
      .chat(SCOUT, { label: "Ferry times", spawnedBy: TRIP })
      .exchange("Find the ferries.", "Three a day.");
  });
  await listed(app, [MAIN, TRIP, BREAD, CLUB]);
  await app.click(`${row(TRIP)} ${id("unfold")}`);
  await listed(app, [MAIN, TRIP, SCOUT, BREAD, CLUB]);
  await app.click(row(SCOUT));
  await app.see(id("parent"), "Island trip");
  await app.screenshot("subagent");
  await app.press(KEY.control, "1");
  await app.press(KEY.left);
  await listed(app, [MAIN, TRIP, BREAD, CLUB]);

  await app.choose(id("filter-kind"), "subagent");
  await listed(app, [SCOUT]);
  await app.choose(id("filter-agent"), "work");
  await app.see(".sidebar", "No matches");
  await app.choose(id("filter-kind"), "");
  await listed(app, [CLUB]);
  await app.choose(id("filter-agent"), "");
  await app.choose(id("sort"), "fullness");
  await expect
    .poll(async () => (await app.all(id("session-row"))).slice(0, 2).map(({ data }) => data.key))
    .toEqual([CLUB, TRIP]);
  await app.choose(id("sort"), "size");
  await expect.poll(async () => (await app.see(row(CLUB))).text).toMatch(/\d (bytes|kB)/);
  await app.screenshot("by-size");
});
