import { asError, call } from "../api/client";
import { mayHaveMissedEvents, subscribe } from "../api/events";
import type { ChatEvent, GatewayEvent, History, HistoryParams } from "../api/generated";
import type { Target } from "../app/navigation";
import { coalesce } from "../lib/coalesce";
import { createStore } from "../lib/store";
import { append, firstSeq, joinTail, lastSeq, prepend, type Span, type Stretch, trim } from "./pages";
import { contentOf } from "./transcript/content";
import { isAnnouncement, type Reply, sourceOf } from "./turn";

const PAGE = 40;
/** Most often a screenful. Scrolling asks for more once these are drawn. */
const FIRST_PAGE = 16;
const MOST_HELD = 300;
const REDRAW_MS = 40;

export type ChatView = Stretch &
  Pick<History, "sessionId" | "sessionInfo" | "whereabouts" | "inFlightRun" | "queued" | "unanswered"> & {
    /** The session that was on screen until the chat moved on to this one. */
    replaced?: string;
  };

/** After these changes, what is held may no longer be part of the history. */
const REWRITES = ["reset", "resume", "rewind", "restore"];

const viewOf = (page: History): ChatView => ({ ...page, hasOlder: page.hasMore });

/**
 * The loaded part of one chat, kept up to date.
 *
 * Events only supply a reply's text. Whether it is still running is taken from the same answer as the
 * messages, so the streamed reply and the stored one change places in a single update.
 */
export class ChatFeed {
  readonly state = createStore<{ data: ChatView | undefined; error: Error | null }>({
    data: undefined,
    error: null,
  });
  /** Apart from `state`, so that a new word redraws only the reply. */
  readonly replies = createStore<readonly Reply[]>([]);
  /** Set by the transcript. Rows in this span are never dropped. */
  nearScreen: () => Span = () => ({ from: 0, to: Infinity });

  private paging = false;
  private rewritten = false;
  private streamed: Reply[] = [];
  private redraw: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly key: string,
    private target?: Target,
  ) {}

  /** Returns the function that stops following. */
  follow(): () => void {
    this.refresh();
    return subscribe((event) => this.handle(event));
  }

  readonly refresh = coalesce(async (superseded) => {
    const before = this.state.get().data;
    const { rewritten } = this;
    this.rewritten = false;
    try {
      if (!before || (rewritten && before.whereabouts !== "current")) {
        const { sessionId, messageId } = this.target ?? {};
        return this.show(await this.fetch({ sessionId, messageId, limit: FIRST_PAGE }));
      }
      if (before.whereabouts !== "current") return this.show(before);

      const tail = await this.fetch({});
      const held = this.state.get().data ?? before;
      if (held.whereabouts !== "current") return;
      if (held.sessionId && !tail.sessionId) return this.show(await this.removed(held.sessionId, tail));
      const same = tail.sessionId === held.sessionId;
      const replaced = same ? held.replaced : (held.sessionId ?? undefined);
      if (rewritten || !same) return this.show({ ...tail, replaced });
      // An answer read while a turn was ending may hold neither the run nor its reply.
      if (superseded() && held.inFlightRun && !tail.inFlightRun) return;
      const { messages, hasOlder, hasNewer } = this.bound(joinTail(held, tail), "older");
      this.show({ ...tail, messages, hasOlder, hasNewer, replaced });
    } catch (error) {
      this.rewritten ||= rewritten;
      this.fail(error);
    }
  });

  /** A chat that is deleted while it is open stays to be read and restored, unless it is gone for good. */
  private removed(sessionId: string, nothing: ChatView): Promise<ChatView> {
    return this.fetch({ sessionId }).catch(() => nothing);
  }

  /** Loads the page around a message unless it is held. Returns whether it is there, and still wanted. */
  async reach(target: Target, wanted: () => boolean): Promise<boolean> {
    const { sessionId, messageId } = target;
    const held = this.state.get().data;
    const isLive = held?.whereabouts === "current" && held.sessionId === sessionId;
    if (isLive && held.messages.some((message) => message.__openclaw.id === messageId)) return true;
    try {
      const page = await this.fetch({ sessionId, messageId });
      if (!wanted()) return false;
      this.target = target;
      this.show(page);
      return true;
    } catch (error) {
      this.fail(error);
      return false;
    }
  }

  loadOlder() {
    return this.turnPage(
      (held) => held.hasOlder && { beforeSeq: firstSeq(held) },
      (held, page) => this.bound(prepend(held, page), "newer"),
    );
  }

  async loadNewer() {
    const turned = await this.turnPage(
      (held) => held.hasNewer && { afterSeq: lastSeq(held) },
      (held, page) => this.bound(append(held, page), "older"),
    );
    // What arrived while the end was out of reach was not joined.
    if (turned && !this.state.get().data?.hasNewer) this.refresh();
  }

  async showLatest() {
    if (!this.state.get().data?.hasNewer) return;
    try {
      this.show(await this.fetch({}));
      this.refresh();
    } catch (error) {
      this.fail(error);
    }
  }

  private async turnPage(
    cursorOf: (held: Stretch) => Pick<HistoryParams, "beforeSeq" | "afterSeq"> | false,
    join: (held: Stretch, page: Stretch) => Stretch,
  ): Promise<boolean> {
    const { data: before, error } = this.state.get();
    const cursor = before && cursorOf(before);
    if (!cursor || error || this.paging) return false;
    this.paging = true;
    try {
      const sessionId = before.whereabouts === "current" ? undefined : (before.sessionId ?? undefined);
      const page = await this.fetch({ ...cursor, sessionId });
      const held = this.state.get().data ?? before;
      const adjoins =
        held.sessionId === before.sessionId && JSON.stringify(cursorOf(held)) === JSON.stringify(cursor);
      this.show({ ...held, ...(adjoins && join(held, page)) });
      return adjoins;
    } catch (error) {
      this.fail(error);
      return false;
    } finally {
      this.paging = false;
    }
  }

  private handle(message: GatewayEvent) {
    if (message.event === "settings.changed" || mayHaveMissedEvents(message)) return this.refresh();
    if (
      message.event !== "chat" &&
      message.event !== "sessions.changed" &&
      message.event !== "session.operation"
    )
      return;
    const key = this.state.get().data?.sessionInfo?.key ?? this.key;
    if (message.payload.sessionKey !== key) return;
    if (message.event === "chat") return this.stream(message.payload);
    if (message.event === "sessions.changed") {
      this.rewritten ||= REWRITES.includes(message.payload.reason) || !message.payload.session;
    }
    this.refresh();
  }

  private stream({ runId, state, message, step = sourceOf(message)?.step }: ChatEvent) {
    if (isAnnouncement(runId)) return this.refresh();
    const known = this.streamed.some((reply) => reply.runId === runId);
    // The run on screen stays, as the next can start before the history is read again.
    const shown = this.state.get().data?.inFlightRun;
    const others = this.streamed.filter((reply) =>
      reply.runId === shown?.runId ? reply.step >= shown.step : reply.runId === runId,
    );
    if (message && step !== undefined) {
      const { text, thinking } = contentOf(message);
      const kept = others.filter((reply) => reply.runId !== runId || reply.step !== step);
      this.draw([...kept, { runId, step, text, thinking }]);
    } else if (state === "final") {
      // The last reply was silent, so its thinking goes. Those before it are about to be loaded.
      this.draw(others.filter((reply) => reply.runId !== runId || reply.text));
    }
    if (!known || state !== "delta") this.refresh();
  }

  private draw(replies: Reply[]) {
    this.streamed = replies;
    this.redraw ??= setTimeout(() => {
      this.redraw = undefined;
      this.replies.set(this.streamed);
    }, REDRAW_MS);
  }

  private async fetch(params: Omit<HistoryParams, "sessionKey">): Promise<ChatView> {
    return viewOf(await call("chat.history", { sessionKey: this.key, limit: PAGE, ...params }));
  }

  private bound(stretch: Stretch, end: "older" | "newer"): Stretch {
    return trim(stretch, end, MOST_HELD, this.nearScreen());
  }

  private show(data: ChatView) {
    this.state.set({ data, error: null });
  }

  private fail(error: unknown) {
    this.state.set({ ...this.state.get(), error: asError(error) });
  }
}
