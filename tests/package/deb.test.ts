import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { Desktop } from "../support/desktop";
import { ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import { binary } from "../support/sandbox";
import { App, ENTER, id } from "../support/webdriver";

const ROOT = join(import.meta.dirname, "../..");
const GUI = /tauri|wry|webkit|gtk|gdk|javascriptcore|cairo|pango|x11|xcb|wayland/i;

async function run(program: string, args: string[], env: object = {}): Promise<string> {
  const options = { cwd: ROOT, env: { ...process.env, ...env } };
  return (await promisify(execFile)(program, args, options)).stdout.trim();
}

test("the command line needs no GUI library, to build or to run", async () => {
  const tree = ["tree", "--locked", "--edges", "normal,build", "--prefix", "none", "--package"];
  const crates = async (name: string) => (await run("cargo", [...tree, name])).replace(/ .*/g, "");
  const libraries = async (path: string) => (await run("ldd", [path])).replace(/ .*/g, "");
  expect(await crates("creel-cli")).not.toMatch(GUI);
  expect(await libraries(binary("creel"))).not.toMatch(GUI);
  // The same look finds them where they are.
  expect(await crates("creel-desktop")).toMatch(GUI);
  expect(await libraries(binary("creel-desktop"))).toMatch(GUI);
});

test.runIf(existsSync("/etc/debian_version"))(
  "unpacked from the .deb, the app imports a history and holds a chat",
  async () => {
    const desktop = await Desktop.start();
    const root = desktop.path("root");
    const quickly = { CARGO_TARGET_DIR: desktop.path("target"), DPKG_DEB_COMPRESSOR_TYPE: "none" };
    const deb = await run("scripts/package", [dirname(binary("creel"))], quickly);
    await run("dpkg-deb", ["--extract", deb, root]);
    expect(await run("dpkg-deb", ["--field", deb, "Depends"])).toContain("libwebkit2gtk-4.1-0");
    expect(readdirSync(join(root, "usr/bin"))).toEqual(["creel", "creel-desktop"]);
    const entry = join(root, "usr/share/applications/creel-desktop.desktop");
    expect(await run("desktop-file-validate", [entry])).toBe("");
    expect(readFileSync(entry, "utf8").split("\n")).toEqual(
      expect.arrayContaining(["Exec=creel-desktop", "Icon=creel-desktop"]),
    );
    expect(readdirSync(join(root, "usr/share/icons/hicolor/128x128/apps"))).toEqual(["creel-desktop.png"]);

    vi.stubEnv("CREEL_BIN_DIR", join(root, "usr/bin"));
    onTestFinished(() => void vi.unstubAllEnvs());
    const model = await ModelServer.start();
    desktop.useModel(model);
    new OpenClawState(desktop.path(".openclaw"))
      .chat(MAIN)
      .exchange("Where is the barometer?", "In the hall.");
    const app = await App.open(desktop);
    await app.click(id("wizard-preview"));
    await app.click(id("wizard-import"));
    await app.see(id("import-result"));
    await app.click(id("wizard-next"));
    await app.click(id("wizard-skip-model"));
    await app.see(id("message"), "In the hall.");
    await app.type(id("composer"), `And the compass?${ENTER}`);
    await app.see(id("message", { role: "assistant" }), "Reply 1.");
    expect(JSON.stringify(model.lastTurn.messages)).toContain("In the hall.");
    expect(await desktop.text("sessions", "search", "compass")).toContain(MAIN);
  },
);
