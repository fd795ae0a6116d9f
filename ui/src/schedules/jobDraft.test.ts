import { expect, test } from "vitest";
import type { Job } from "../api/generated";
import { draftOf, fieldsOf } from "./jobDraft";

const job: Job = {
  id: "brief",
  agentId: "main",
  name: "Brief",
  enabled: false,
  deleteAfterRun: false,
  createdAtMs: 1,
  updatedAtMs: 1,
  schedule: { kind: "at", at: "2026-03-01T09:00" },
  sessionTarget: "isolated",
  wakeMode: "now",
  payload: { kind: "agentTurn", message: "What is on?", thinking: "high", timeoutSeconds: 30 },
  delivery: { mode: "announce", channel: "telegram", to: "123", accountId: "work" },
  state: { servedUntilMs: 1, consecutiveErrors: 0 },
};

test("renaming a job keeps its time, its pause and what the form does not show", () => {
  const fields = fieldsOf({ ...draftOf(job, 0), name: "News" }, job);
  expect(fields).toMatchObject({ name: "News", payload: job.payload, delivery: job.delivery });
  expect([fields.schedule, fields.enabled]).toEqual([undefined, undefined]);
});

test("a job that ran once runs again when it is given a new time", () => {
  expect(fieldsOf({ ...draftOf(job, 0), at: "2026-04-01 10:00" }, job)).toMatchObject({
    schedule: { kind: "at", at: "2026-04-01T10:00" },
    enabled: true,
  });
});
