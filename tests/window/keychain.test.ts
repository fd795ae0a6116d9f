import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { Child } from "../support/child";
import { Desktop } from "../support/desktop";
import { ModelServer } from "../support/model";
import { until } from "../support/wait";

const KEY = "sk-kept-in-the-keychain";

/** GNOME's Secret Service on the desktop's own bus, with an unlocked keyring in the scratch home. */
async function startKeychain({ env }: Desktop) {
  new Child(
    "sh",
    ["-c", "printf password | exec gnome-keyring-daemon --foreground --components=secrets --unlock"],
    env,
  );
  const ask =
    "--session --print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets org.freedesktop.Secret.Service.ReadAlias string:default";
  await until("the keyring", async () =>
    (await new Child("dbus-send", ask.split(" "), env).finished()).stdout.includes("login"),
  );
}

test("typed keys go to a real keychain, where a later process finds them, and to no file", async () => {
  const desktop = await Desktop.start();
  await startKeychain(desktop);
  const model = await ModelServer.start();
  await desktop.call("models.connect", { baseUrl: model.url, model: model.id, apiKey: KEY });
  expect((await desktop.call("settings.get", {})).model?.keySource).toBe("keychain");

  const profiles = { spare: { provider: "local", apiKey: `${KEY}-spare` } };
  await desktop.call("settings.set", { key: "auth.profiles", value: profiles });
  const { fields } = await desktop.call("settings.set", { key: "hooks.token", value: `${KEY}-hook` });
  expect(fields.find(({ key }) => key === "hooks.token")?.value).toBe("(hidden)");
  expect((await desktop.call("settings.get", {})).profiles).toMatchObject([{ keySource: "keychain" }]);

  await desktop.text("sessions", "send", "main", "Hello.");
  expect(model.turns.at(-1)?.authorization).toBe(`Bearer ${KEY}`);
  expect(spawnSync("grep", ["-rl", KEY, desktop.home], { encoding: "utf8" }).stdout).toBe("");
});
