import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { AFAR } from "./device";

/** A reverse proxy in front of a gateway, which makes whoever comes through it a visitor from another host. */
export async function startProxy(gatewayPort: number): Promise<{ port: number }> {
  const open = new Set<Socket>();
  const forwarded = Object.entries(AFAR).map(([name, value]) => `${name}: ${value}\r\n`);
  const server = createServer((visitor) => {
    const gateway = connect(gatewayPort, "127.0.0.1");
    visitor.on("data", (data) => {
      const text = data.toString("latin1").replace(/^GET \S+ HTTP\/1\.1\r\n/, `$&${forwarded.join("")}`);
      gateway.write(text, "latin1");
    });
    gateway.pipe(visitor);
    visitor.on("error", () => {}).on("close", () => gateway.destroy());
    gateway.on("error", () => visitor.destroy());
    open.add(visitor);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const visitor of open) visitor.destroy();
  });
  return { port: (server.address() as AddressInfo).port };
}
