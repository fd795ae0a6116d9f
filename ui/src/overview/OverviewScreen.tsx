import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/client";
import { backToChat } from "../app/navigation";
import { Loaded } from "../components/Loaded";
import { Page } from "../components/Page";
import { Attention } from "./Attention";
import { Fullest } from "./Fullest";
import { type Span, Spending } from "./Spending";
import "./overview.css";

const REFRESH_MS = 5000;

export function OverviewScreen() {
  const [span, setSpan] = useState<Span>("30 days");
  // It reads every row of the list, which a busy chat's events would have it do several times a second.
  const overview = useQuery({
    queryKey: ["settings", "overview", span],
    queryFn: () => call("overview", { days: Number.parseInt(span, 10) }),
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
  });
  return (
    <Page title="Overview" onClose={backToChat}>
      <Loaded result={overview}>
        {(data) => (
          <>
            <Attention concerns={data.attention} />
            <Fullest chats={data.fullest} nearLimit={data.nearLimit} />
            <Spending overview={data} span={span} onSpan={setSpan} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
