import { expect, test } from "vitest";
import { http } from "../support/http";
import { HOOK_TOKEN, startWithEndpoints } from "../support/served";

type Door = { path: string; body?: object; token?: string };

const COMPLETION = { model: "creel", messages: [{ role: "user", content: "Hello." }] };
const DOORS: Door[] = [
  { path: "/v1/models" },
  { path: "/sessions/agent:main:main/history" },
  { path: "/v1/chat/completions", body: COMPLETION },
  { path: "/inbound", body: { channel: "telegram", peer: "7", message: "Hello." } },
  { path: "/hooks/agent", body: { message: "Hello.", waitForCompletion: true }, token: HOOK_TOKEN },
  { path: "/hooks/wake", body: { text: "Hello.", mode: "next-heartbeat" }, token: HOOK_TOKEN },
];

test.each(DOORS)("$path needs its own token, from its own Origin and Host", async ({ path, ...door }) => {
  const gateway = await startWithEndpoints();
  await gateway.client.call("sessions.create", { key: "main" });
  const theOther = door.token ? gateway.token : HOOK_TOKEN;
  for (const token of [null, "", "wrong", theOther]) {
    expect((await http(gateway, path, { ...door, token })).status, `token ${token}`).toBe(401);
  }
  const inAddress = `${path}?token=${door.token ?? gateway.token}`;
  expect((await http(gateway, inAddress, { ...door, token: null })).status).toBe(401);
  const foreign = [
    { origin: "https://example.org" },
    { origin: "null" },
    { host: `example.org:${gateway.port}` },
  ];
  for (const headers of foreign as Record<string, string>[]) {
    const { status, response } = await http(gateway, path, { ...door, headers });
    expect([status, response.headers["access-control-allow-origin"]], JSON.stringify(headers)).toEqual([
      403,
      undefined,
    ]);
  }
  expect(gateway.model.requests).toEqual([]);
  expect((await http(gateway, path, door)).status).toBe(200);
});

test.each(DOORS.filter((door) => door.body))("$path refuses an oversized body", async ({ path, token }) => {
  const gateway = await startWithEndpoints();
  const limit = token ? 256 << 10 : 25 << 20;
  expect((await http(gateway, path, { token, body: " ".repeat(limit + 1) })).status).toBe(413);
  expect((await http(gateway, path, { token, body: "{" })).status).toBe(400);
});

test("the probes need no token, and tell only that the gateway is up", async () => {
  const gateway = await startWithEndpoints();
  for (const path of ["/health", "/healthz", "/readyz"]) {
    const { status, text } = await http(gateway, path, { token: null });
    expect(status, path).toBe(200);
    expect(text, path).not.toMatch(/main|\//);
  }
});

test("the page needs no token, may load only its own files, and is all that is served", async () => {
  const gateway = await startWithEndpoints();
  const get = (path: string, headers = {}) => http(gateway, path, { token: null, headers });
  const page = await get("/");
  expect(page.response.headers).toMatchObject({
    "content-type": expect.stringContaining("text/html"),
    "x-content-type-options": "nosniff",
  });
  const policy = String(page.response.headers["content-security-policy"]).split(/; */);
  expect(policy).toEqual(expect.arrayContaining(["default-src 'self'", "frame-ancestors 'none'"]));
  const script = await get(/src="([^"]+\.js)"/.exec(page.text)?.[1] ?? "no script");
  expect(script.response.headers["content-type"]).toContain("javascript");
  expect(page.text + script.text).not.toContain(gateway.token);

  for (const path of ["/gateway.json", "/../package.json", "/assets/%2e%2e/%2e%2e/package.json"]) {
    expect((await get(path)).status, path).toBe(404);
  }
  expect((await get("/", { host: `example.org:${gateway.port}` })).status).toBe(403);
});
