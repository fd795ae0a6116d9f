import { useMutation } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import { call } from "../api/client";
import { Button } from "../components/Button";
import { Notice } from "../components/Notice";
import { lack } from "../remote/host";
import { ModelRemedy } from "../settings/ModelRemedy";
import { forbids } from "../web/access";
import { forgetFailure } from "./activity";
import type { ChatFeed } from "./ChatFeed";
import type { Unfinished } from "./turn";

export function RetryOffer({ feed, turn }: { feed: ChatFeed; turn: Unfinished }) {
  const retry = useMutation({
    mutationFn: () => call("chat.retry", { sessionKey: feed.key }),
    onMutate: () => forgetFailure(feed.key),
    onSuccess: () => feed.refresh(),
  });
  const button = !forbids("chat.retry") && (turn.state !== "failed" || turn.canRetry) && (
    <Button
      data-testid="retry"
      title={lack("chat.retry")}
      disabled={retry.isPending || Boolean(lack("chat.retry"))}
      onClick={() => retry.mutate()}
    >
      <RotateCw /> Retry
    </Button>
  );
  const reason = retry.error?.message ?? (turn.state === "failed" ? turn.reason : undefined);

  return (
    <div className="row retry-offer">
      {reason ? (
        <Notice tone="error" action={<ModelRemedy error={retry.error}>{button}</ModelRemedy>}>
          {reason}
        </Notice>
      ) : (
        <>
          {turn.state === "unanswered" && <span className="muted">This message has no reply.</span>}
          {button}
        </>
      )}
    </div>
  );
}
