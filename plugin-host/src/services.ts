import type { Service } from "./contract";
import { attempt, log } from "./log";
import { plugin } from "./plugin";

export const services: Service[] = [];
const running: Service[] = [];

function context() {
  const { config, workspaceDir, stateDir } = plugin();
  return { config, workspaceDir, stateDir, logger: log };
}

export async function startServices(): Promise<void> {
  for (const service of services) {
    await attempt(`Starting ${service.id}`, async () => {
      await service.start(context());
      running.push(service);
    });
  }
}

export async function stopServices(): Promise<void> {
  for (const service of running.splice(0).reverse()) {
    await attempt(`Stopping ${service.id}`, () => service.stop?.(context()));
  }
}
