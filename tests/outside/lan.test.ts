import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { openBrowser, typeToken } from "../support/chromium";
import { onLinux } from "../support/mishaps";
import { ModelServer } from "../support/model";
import { refuseNetwork } from "../support/openclaw-program";
import { freePort } from "../support/ports";
import type { Devices } from "../support/protocol";
import { Sandbox } from "../support/sandbox";
import { id } from "../support/webdriver";
import { say } from "../window/workspace";

/** Not a loopback address, though it never leaves this suite's network namespace. */
const ADDRESS = "192.0.2.1";

test.runIf(onLinux)(
  "on the LAN, plain HTTP is refused, and a browser gets in over TLS once it is approved",
  async () => {
    refuseNetwork();
    const address = (verb: string) =>
      void execFileSync("ip", ["address", verb, `${ADDRESS}/32`, "dev", "lo"]);
    address("add");
    onTestFinished(() => address("delete"));
    const [sandbox, port, token] = [new Sandbox(), await freePort(), "the-token-of-the-test"];
    sandbox.useModel(await ModelServer.start());
    await sandbox.text("sessions", "send", "main", "Is the harbour open?");
    const run = ["gateway", "run", "--port", String(port), "--token", token];

    const closed = sandbox.start(...run);
    await closed.listensOn(port);
    await expect(fetch(`http://${ADDRESS}:${port}/health`)).rejects.toMatchObject({
      cause: { code: "ECONNREFUSED" },
    });
    await closed.stop();

    await sandbox.start(...run, "--bind", "lan").listensOn(port);
    const plain = await fetch(`http://${ADDRESS}:${port}/`);
    expect([plain.status, await plain.text()]).toEqual([400, expect.stringContaining("https://")]);

    const browser = await openBrowser(`https://${ADDRESS}:${port}/`, "--ignore-certificate-errors");
    await typeToken(browser, token);
    await browser.see(id("waiting"));
    const { pending } = await sandbox.json<Devices>("devices");
    expect(pending).toMatchObject([{ remoteIp: ADDRESS, displayName: "Chrome" }]);
    await sandbox.text("devices", "approve", pending[0].requestId);
    await say(browser, "And the lock?", "Reply 2.");
    await browser.see(id("status-host"), ADDRESS);
  },
);
