import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { call } from "../api/client";
import { randomId } from "../lib/id";
import { forgetFailure } from "./activity";
import { type Attached, detach, readAttached } from "./composer/attachments";
import { clearSent, readDraft } from "./drafts";

type Attempt = { message: string; pictures: readonly Attached[]; idempotencyKey: string };

/**
 * Sends a chat's draft, and clears it only once the gateway has it on disk. Naming the session on screen
 * keeps an automatic reset from swapping it for an empty one.
 */
export function useSend(sessionKey: string, sessionId: string | undefined, onSent: () => void) {
  // A ref, because a second Enter can come before the pending state is drawn.
  const busy = useRef(false);
  const send = useMutation({
    mutationFn: ({ pictures, ...attempt }: Attempt) => {
      const attachments = pictures.map(({ mimeType, url }) => ({ mimeType, content: url }));
      return call("chat.send", { sessionKey, sessionId, attachments, ...attempt });
    },
    onMutate: () => forgetFailure(sessionKey),
    onSuccess(_run, { message, pictures }) {
      detach(sessionKey, pictures);
      clearSent(sessionKey, message);
      onSent();
    },
    onSettled() {
      busy.current = false;
    },
  });

  const submit = () => {
    const message = readDraft(sessionKey);
    const pictures = readAttached(sessionKey);
    if (busy.current || (!message.trim() && pictures.length === 0)) return;
    busy.current = true;
    // A failed send may still have been stored; the same key keeps a repeat from doubling it.
    const repeat = send.isError && send.variables.message === message && send.variables.pictures === pictures;
    send.mutate(repeat ? send.variables : { message, pictures, idempotencyKey: randomId() });
  };
  return { send, submit };
}
