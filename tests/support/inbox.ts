import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Reply } from "./protocol";
import { until } from "./wait";

export type Post = Reply & { authorization?: string };

/** A bridge's reply address, which keeps what is posted to it. */
export class Inbox {
  readonly posts: Post[] = [];
  /** Given to the next posts, in place of 200. */
  readonly answers: { status: number; location?: string }[] = [];
  url = "";

  static async start(): Promise<Inbox> {
    const inbox = new Inbox();
    const server = createServer(async (request, response) => {
      const reply = (await json(request).catch(() => ({}))) as Reply;
      inbox.posts.push({ ...reply, authorization: request.headers.authorization });
      const { status, ...headers } = inbox.answers.shift() ?? { status: 200 };
      response.writeHead(status, headers).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    inbox.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/reply`;
    onTestFinished(() => server.close().closeAllConnections());
    return inbox;
  }

  /** The settings that send Telegram's replies here. */
  get settings() {
    return { channels: { telegram: { replyUrl: this.url, replyToken: "bridge-token" } } };
  }

  received(count: number): Promise<Post[]> {
    return until(`${count} posted replies`, () => this.posts.length >= count && this.posts);
  }
}
