// A bridge between Creel and the simplest chat service there could be: lines of text on a TCP port.
// It needs Node 20 and nothing else.
//
//   creel gateway run --token secret
//   CREEL_GATEWAY_TOKEN=secret node examples/bridge.mjs
//   nc 127.0.0.1 7000
//
// Your first line is your name, and each line after it is a message. "/join harbour" moves you to a group,
// and "/leave" back to your own chat. CREEL_URL and BRIDGE_PORT change the two addresses.
//
// To get replies from schedules too, set BRIDGE_REPLY_TOKEN, and put it in creel.json with the address
// that the bridge prints (BRIDGE_REPLY_PORT, 7001 by default):
//
//   { channels: { lines: { replyUrl: "http://127.0.0.1:7001/", replyToken: "…" } } }
//
// Anyone on this computer can claim any name, so list none of them in commands.ownerAllowFrom. A real
// bridge passes on the id that its service has checked.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

const {
  CREEL_GATEWAY_TOKEN,
  CREEL_URL = "http://127.0.0.1:18790",
  BRIDGE_PORT = "7000",
  BRIDGE_REPLY_PORT = "7001",
  BRIDGE_REPLY_TOKEN = randomUUID(),
} = process.env;

if (!CREEL_GATEWAY_TOKEN) {
  console.error("Set CREEL_GATEWAY_TOKEN to the gateway's token.");
  process.exit(2);
}

/** Everyone who is connected: `{ socket, name, group }`. A group's id starts with "#", and no name does. */
const people = new Set();

function show(to, line, except) {
  for (const person of people) {
    if (person !== except && (person.name === to || person.group === to)) person.socket.write(`${line}\n`);
  }
}

// Out: Creel posts each reply here, with the target that it is for.
const replies = createHttpServer(async (request, response) => {
  const proofs = [request.url.slice(1), request.headers.authorization?.replace(/^Bearer /, "")];
  if (!proofs.includes(BRIDGE_REPLY_TOKEN)) return response.writeHead(401).end();
  const reply = await json(request).catch(() => undefined);
  if (!reply?.target) return response.writeHead(400).end();
  if (reply.text) show(reply.target.to, `creel: ${reply.text}`);
  response.writeHead(204).end();
});

// In: the call returns as soon as Creel has stored the message.
async function handOver({ name, group }, message) {
  const response = await fetch(`${CREEL_URL}/inbound`, {
    method: "POST",
    headers: { authorization: `Bearer ${CREEL_GATEWAY_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({
      channel: "lines",
      peerId: name,
      senderName: name,
      groupId: group,
      message,
      replyUrl: `${replyUrl}${BRIDGE_REPLY_TOKEN}`,
    }),
  });
  if (!response.ok) throw new Error(`Creel answered ${response.status}: ${await response.text()}`);
}

/** Acts on one line, and returns what to tell its sender, if anything. */
async function hear(person, line) {
  if (!person.name) {
    if (!/^\w{1,32}$/.test(line)) return "A name is one word. What is yours?";
    // Creel lower-cases a sender's id, so "Sam" and "sam" are one person.
    person.name = line.toLowerCase();
    people.add(person);
    return `Hello, ${person.name}.`;
  }
  const move = /^\/(?:join #?(\w{1,32})|leave)$/.exec(line);
  if (move) {
    person.group = move[1] && `#${move[1]}`;
    return `You are in ${person.group ?? "your own chat"}.`;
  }
  if (person.group) show(person.group, `${person.name}: ${line}`, person);
  try {
    await handOver(person, line);
  } catch (error) {
    // The reason is for whoever runs the bridge, not for the sender.
    console.error(error.message);
    return "That message did not get through.";
  }
}

const chat = createServer(async (socket) => {
  const person = { socket };
  socket.on("error", () => {}).on("close", () => people.delete(person));
  socket.write("* What is your name?\n");
  try {
    for await (const line of createInterface({ input: socket })) {
      const answer = line.trim() && (await hear(person, line.trim()));
      if (answer) socket.write(`* ${answer}\n`);
    }
  } catch {
    socket.destroy();
  }
});

await once(replies.listen(Number(BRIDGE_REPLY_PORT), "127.0.0.1"), "listening");
const replyUrl = `http://127.0.0.1:${replies.address().port}/`;
await once(chat.listen(Number(BRIDGE_PORT), "127.0.0.1"), "listening");
console.log(`Chat on 127.0.0.1:${chat.address().port}. Replies go to ${replyUrl}`);
