import { useQuery } from "@tanstack/react-query";
import { ScrollText, SearchX } from "lucide-react";
import { useMemo, useState } from "react";
import { call } from "../api/client";
import { queryClient } from "../api/queries";
import { FilterBox } from "../app/FilterBox";
import { backToChat } from "../app/navigation";
import { Button } from "../components/Button";
import { Segments } from "../components/Choice";
import { CopyButton } from "../components/CopyButton";
import { Empty, Loaded } from "../components/Loaded";
import { Page } from "../components/Page";
import { count, plural } from "../lib/format";
import { LogLines } from "./LogLines";
import { extend, FILTERS, type Filter, KEPT_LINES, type Line, type Log, passes } from "./lines";
import "./logs.css";

const POLL_MS = 1000;
const MAX_BYTES = 1_000_000;
const KEY = ["log"];

async function readOn(): Promise<Log> {
  const known = queryClient.getQueryData<Log>(KEY);
  return extend(
    known,
    await call("logs.tail", { cursor: known?.cursor, limit: KEPT_LINES, maxBytes: MAX_BYTES }),
  );
}

const asText = ({ time, level, subsystem, message }: Line) =>
  `${time ? new Date(time).toISOString() : ""} ${level} ${subsystem} ${message}`;

export function LogsScreen() {
  const [words, setWords] = useState("");
  const [filter, setFilter] = useState<Filter>("all");
  const log = useQuery({
    queryKey: KEY,
    queryFn: readOn,
    refetchInterval: POLL_MS,
    structuralSharing: false,
    gcTime: 0,
  });
  const all = log.data?.lines;
  const lines = useMemo(() => all?.filter((line) => passes(line, filter, words)) ?? [], [all, filter, words]);
  const copied = useMemo(() => lines.map(asText).join("\n"), [lines]);
  const clear = () => {
    setWords("");
    setFilter("all");
  };

  return (
    <Page title="Logs" onClose={backToChat}>
      <div className="log-tools">
        <FilterBox label="Filter the log" data-testid="log-filter" value={words} onChange={setWords} />
        <Segments label="Level" options={FILTERS} value={filter} onChange={setFilter} />
        <CopyButton text={copied} label="Copy these lines" />
      </div>
      <Loaded result={log}>
        {({ file, lines: { length } }) => (
          <>
            {length === 0 ? (
              <Empty icon={ScrollText} title="Nothing is logged yet">
                Starts, compactions, cleanups and failures appear here as they happen.
              </Empty>
            ) : lines.length === 0 ? (
              <Empty
                icon={SearchX}
                title="No line matches"
                action={<Button onClick={clear}>Show all</Button>}
              >
                New lines that match will appear here.
              </Empty>
            ) : (
              <LogLines key={`${filter} ${words}`} lines={lines} />
            )}
            <p className="hint truncate selectable log-source" data-testid="log-count" title={file}>
              {lines.length < length && `${count(lines.length)} of `}
              {length === KEPT_LINES && "the last "}
              {plural(length, "line")} · {file}
            </p>
          </>
        )}
      </Loaded>
    </Page>
  );
}
