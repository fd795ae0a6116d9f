import { useQuery } from "@tanstack/react-query";
import { CalendarClock, Plus } from "lucide-react";
import { call } from "../api/client";
import { backToChat, showSetting } from "../app/navigation";
import { present } from "../app/overlay";
import { Button } from "../components/Button";
import { Empty, Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Page } from "../components/Page";
import { Section } from "../components/Section";
import { useNow } from "../lib/hooks";
import { isRemote, lack } from "../remote/host";
import { Heartbeats } from "./Heartbeats";
import { JobDialog } from "./JobDialog";
import { JobRow } from "./JobRow";

export function SchedulesScreen() {
  const list = useQuery({ queryKey: ["cron", "jobs"], queryFn: () => call("cron.list", {}) });
  // A notice that arrives is a change to a chat, and one that a job leaves is news of the job.
  const status = useQuery({
    queryKey: ["sessions", "scheduler", list.dataUpdatedAt],
    queryFn: () => call("cron.status", {}),
    placeholderData: (last) => last,
  });
  const now = Math.max(useNow(), list.dataUpdatedAt);
  const add = (
    <Button
      variant="primary"
      data-testid="add-job"
      disabled={Boolean(lack("cron.add"))}
      onClick={() => present((close) => <JobDialog onClose={close} />)}
    >
      <Plus /> New job…
    </Button>
  );
  const none = (
    <Empty icon={CalendarClock} title="No jobs yet" action={add}>
      Have the agent write a morning brief, check on something, or remind you.
    </Empty>
  );

  return (
    <Page title="Schedules" onClose={backToChat}>
      {status.data?.enabled === false && (
        <Notice tone="warning" action={<Button onClick={() => showSetting("cron.enabled")}>Settings</Button>}>
          No job runs by itself, because “Run jobs” is off.
        </Notice>
      )}
      <Section
        title="Jobs"
        lead={
          isRemote()
            ? "They run on the host, while its gateway does."
            : "They run while Creel does, also with its window closed."
        }
      >
        {lack("cron.add") && <Notice tone="info">{lack("cron.add")}</Notice>}
        <Loaded result={list} empty={({ jobs }) => jobs.length === 0 && none}>
          {({ jobs }) => (
            <>
              <ul className="rows">
                {jobs.map((job) => (
                  <JobRow key={job.id} job={job} now={now} />
                ))}
              </ul>
              <div className="buttons">{add}</div>
            </>
          )}
        </Loaded>
      </Section>
      <Section
        title="Heartbeats"
        lead="A turn in the main chat that nobody asked for. It shows only if there is news."
      >
        <Loaded result={status}>
          {({ heartbeats }) =>
            lack("cron.status#heartbeats") ?? <Heartbeats heartbeats={heartbeats} now={now} />
          }
        </Loaded>
      </Section>
    </Page>
  );
}
