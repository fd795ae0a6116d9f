import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { onTestFinished } from "vitest";
import { Child } from "../support/child";
import type { ModelServer } from "../support/model";
import type { Status } from "../support/protocol";
import { binary, NO_RESETS, Sandbox } from "../support/sandbox";

const [NEAR, FAR, PORT, MODEL_PORT] = ["10.11.0.1", "10.11.0.2", 18790, 8080];

const shell = (script: string) => execFileSync("sh", ["-ec", script]);

/** A Creel in a network namespace of its own, at the far end of a virtual cable. */
export class SecondHost extends Sandbox {
  readonly url = `wss://${FAR}:${PORT}`;
  readonly token = "the-token-of-the-far-host";
  #namespace = "";

  static async start(model: ModelServer): Promise<SecondHost> {
    if (Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
      throw new Error(
        "This test lays a cable, so it is run only where there is no network. Run: scripts/test",
      );
    }
    const host = new SecondHost();
    const holder = new Child("unshare", ["--net", "sh", "-c", "echo $$ && exec sleep infinity"], host.env);
    host.#namespace = await holder.firstLine();
    shell(`ip link add name near type veth peer name far netns ${host.#namespace}
      ip address add ${NEAR}/30 dev near && ip link set near up
      nsenter -n -t ${host.#namespace} sh -ec 'ip address add ${FAR}/30 dev far; ip link set far up; ip link set lo up'`);
    onTestFinished(() => void shell("ip link delete near"));
    await host.#share(model);
    return host;
  }

  /** The model listens on this side's loopback, which the far side cannot reach. */
  async #share(model: ModelServer): Promise<void> {
    const relay = createServer((far) => {
      const near = connect(Number(new URL(model.url).port), "127.0.0.1");
      for (const end of [far, near]) end.on("error", () => {});
      far.pipe(near).pipe(far);
    });
    await once(relay.listen(MODEL_PORT, NEAR), "listening");
    onTestFinished(() => void relay.close());
    const models = [{ id: model.id, contextWindow: 32_000 }];
    const local = { baseUrl: `http://${NEAR}:${MODEL_PORT}/v1`, api: "openai-completions", models };
    const agents = { defaults: { model: { primary: `local/${model.id}` } } };
    this.writeSettings(JSON.stringify({ models: { providers: { local } }, agents, ...NO_RESETS }));
  }

  override start(...args: string[]): Child {
    return new Child("nsenter", ["-n", "-t", this.#namespace, binary("creel"), ...args], this.env);
  }

  /** Returns once it listens, with its certificate's fingerprint. */
  async serve(): Promise<{ gateway: Child; fingerprint: string }> {
    const gateway = this.start(
      "gateway",
      "run",
      "--bind",
      "lan",
      "--port",
      String(PORT),
      "--token",
      this.token,
    );
    const fingerprint = await gateway.whileRunning("the far gateway to start", async () => {
      return (await this.json<Status>("status")).gateway.tlsFingerprint;
    });
    return { gateway, fingerprint };
  }
}
