import { expect, test } from "vitest";
import { Child } from "../support/child";
import { startWithModel } from "../support/gateway";
import { textsOf } from "../support/messages";
import { onLinux } from "../support/mishaps";
import { Gate, ModelServer } from "../support/model";
import { binary, Sandbox } from "../support/sandbox";
import { Terminal } from "../support/terminal";

function pipeIn(sandbox: Sandbox, input: string, ...args: string[]): Promise<Child> {
  const script = 'printf %s "$INPUT" | "$@"';
  const env = { ...sandbox.env, INPUT: input };
  return new Child("sh", ["-c", script, "-", binary("creel"), "chat", ...args], env).finished();
}

test("each piped line is a turn, with no gateway, until one fails", async () => {
  const sandbox = new Sandbox();
  const model = await ModelServer.start();
  sandbox.useModel(model);
  model.willReply("Plain\u001b[2J.");
  const { status, stdout } = await pipeIn(sandbox, "One.\n\nTwo, \\\nin two lines.\n", "notes");
  expect(status).toBe(0);
  expect(stdout).toMatch(/^Plain.*\nReply 2\.\n$/);
  expect(stdout).not.toContain("\u001b");
  expect(textsOf(await sandbox.json("sessions", "history", "notes"))[2]).toBe("Two, \nin two lines.");

  model.willRefuse(400, "The harbour is closed");
  const failed = await pipeIn(sandbox, "Three.\nFour.\n", "notes");
  expect([failed.status, failed.stderr]).toEqual([1, expect.stringContaining("The harbour is closed")]);
  expect(model.turns).toHaveLength(3);
});

test.runIf(onLinux)(
  "in a terminal it shows the history, streams, stops on Ctrl+C and takes commands",
  async () => {
    const { sandbox, model, client } = await startWithModel();
    await client.turn("main", "Is the harbour open?");
    const terminal = await Terminal.run(binary("creel"), ["chat"], sandbox.env);
    const prompted = (after: string) => terminal.see(new RegExp(`${after}.*\\n> *\\n*$`, "s"));
    await prompted("Is the harbour open\\?.*Reply 1");

    model.willReply("High tide is", new Gate());
    await terminal.enter("When is high tide?");
    await terminal.see("High tide is");
    await terminal.press("C-c");
    await prompted("High tide is");
    await expect.poll(() => model.lastTurn.abandoned).toBe(true);

    await terminal.enter("/compact");
    await prompted("Compacted");
    expect((await client.row("main")).compactionCount).toBe(1);
    await terminal.press("C-d");
    await terminal.see("[exited with 0]");
  },
);
