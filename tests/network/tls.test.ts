import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:tls";
import { expect, test } from "vitest";
import { textsOf } from "../support/messages";
import { ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import type { Devices } from "../support/protocol";
import { addConnection, openEmptyApp, use, watchReplyStream } from "../support/remote";
import { Sandbox } from "../support/sandbox";
import { addSettings } from "../support/served";
import { id } from "../support/webdriver";
import { row } from "../window/workspace";
import { SecondHost } from "./second-host";

const pending = async (host: SecondHost) => (await host.json<Devices>("devices")).pending;

/** Gives the host a certificate for its address, and returns the file of the authority that signed it. */
function certify(host: SecondHost): string {
  const openssl = (name: string, ...more: string[]) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", ...key, "-subj", `/CN=${name}`, "-out", `${name}.pem`, ...more];
    execFileSync("openssl", args, { cwd: host.home, stdio: "pipe" });
  };
  openssl("authority");
  const extensions = ["basicConstraints=CA:FALSE", `subjectAltName=IP:${new URL(host.url).hostname}`];
  const signed = ["-CA", "authority.pem", "-CAkey", "authority.key"];
  openssl("host", ...signed, ...extensions.flatMap((extension) => ["-addext", extension]));
  addSettings(host, {
    gateway: { tls: { certPath: host.path("host.pem"), keyPath: host.path("host.key") } },
  });
  return host.path("authority.pem");
}

test("the window lists, reads, sends to and compacts a chat on another host, over TLS", async () => {
  const model = await ModelServer.start();
  const host = await SecondHost.start(model);
  const source = new OpenClawState(host.path("openclaw"));
  source.chat(MAIN).exchange("Good morning.", "Good morning!");
  source.chat("agent:main:ferry", { label: "Ferry" }).exchanges(20, 2000);
  await host.text("import", "--from", source.dir);
  const { gateway, fingerprint } = await host.serve();

  const app = await openEmptyApp();
  await addConnection(app, "harbour", host.url, host.token);
  await use(app, "harbour");
  await app.see(id("obstacle", { kind: "unknownCertificate" }), fingerprint);
  await app.screenshot("certificate");
  expect(await pending(host)).toEqual([]);
  await app.click(id("go-on"));
  await app.see(id("obstacle", { kind: "unapproved" }));
  const [{ requestId }] = await pending(host);
  await app.see(id("obstacle"), `creel devices approve ${requestId}`);
  await app.screenshot("waiting-for-approval");
  await host.text("devices", "approve", requestId);

  await app.click(row(MAIN));
  await app.see(id("message"), "Good morning!");
  await app.click(row("agent:main:ferry"));
  await app.see(id("message"), "Answer 20.");
  await watchReplyStream(app, model);
  await app.click(id("compact"));
  await app.click(id("compact-everything"));
  await app.click(id("compact-confirm"));
  await app.see(id("compaction-marker"));
  await app.screenshot("second-host");
  const stored = textsOf(await host.json("sessions", "history", "ferry"));
  expect(stored.slice(-3)).toEqual(["When does it leave?", "It leaves at noon.", "Compaction"]);

  await gateway.stop();
  certify(host);
  const other = await host.serve();
  await app.see(id("obstacle", { kind: "changedCertificate" }), other.fingerprint);
});

test("the CLI accepts a certificate by the system's roots or by its fingerprint, and by nothing else", async () => {
  const host = await SecondHost.start(await ModelServer.start());
  const authority = certify(host);
  const { fingerprint } = await host.serve();
  const visitor = new Sandbox();
  const status = ["status", "--url", host.url, "--token", host.token];

  expect(await visitor.failure(...status)).toContain(`Its fingerprint is ${fingerprint}.`);
  expect(await visitor.failure(...status, "--fingerprint", "0".repeat(64))).toContain("not the one that you");
  expect(await pending(host)).toEqual([]);
  expect(await visitor.failure(...status, "--fingerprint", fingerprint)).toContain("has not approved");
  await host.text("devices", "approve", (await pending(host))[0].requestId);
  expect(await visitor.text(...status, "--fingerprint", fingerprint)).toContain(host.stateDir);

  visitor.env.SSL_CERT_FILE = authority;
  expect(await visitor.text(...status)).toContain(host.stateDir);
  expect(await visitor.failure(...status, "--fingerprint", "0".repeat(64))).toContain("not the one that you");
});

test("another host may leave only so many connections idle, and gets their places back", async () => {
  const host = await SecondHost.start(await ModelServer.start());
  await host.serve();
  const { hostname, port } = new URL(host.url);
  const open = () => connect({ host: hostname, port: Number(port), rejectUnauthorized: false }).resume();
  const idle = Array.from({ length: 32 }, open);
  await Promise.all(idle.map((socket) => once(socket, "secureConnect")));
  await expect(once(open(), "secureConnect")).rejects.toThrow();
  expect((await host.call("health", {})).ok).toBe(true);

  await Promise.all(idle.map((socket) => once(socket, "close")));
  const admitted = open();
  await once(admitted, "secureConnect");
  admitted.destroy();
});
