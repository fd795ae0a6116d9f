import { once } from "node:events";
import { onTestFinished } from "vitest";
import WebSocket from "ws";
import type { Gateway } from "./gateway";
import { until } from "./wait";

type Frame = { type: string; id?: string; event?: string; seq?: number; payload?: Record<string, unknown> };

/** A signed-in socket with no client around it, for a test that must see frames in order or stop reading them. */
export async function openBareSocket({ port, token }: Gateway) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  onTestFinished(() => socket.terminate());
  const frames: Frame[] = [];
  socket.on("message", (data) => frames.push(JSON.parse(data.toString())));
  socket.on("error", () => {});
  await once(socket, "open");

  const answers = (id: string) => frames.filter((frame) => frame.id === id);
  const ask = (id: string, method: string, params: object) => {
    socket.send(JSON.stringify({ type: "req", id, method, params }));
    return until(`an answer to ${method}`, () => answers(id)[0]);
  };
  await ask("connect", "connect", { minProtocol: 4, maxProtocol: 4, auth: { token } });
  await ask("subscribe", "sessions.subscribe", {});
  return { socket, frames, answers, ask };
}
