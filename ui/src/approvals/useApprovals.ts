import { useQuery } from "@tanstack/react-query";
import type { Approval } from "../api/generated";
import { approvalsQuery } from "../api/queries";

/** The shell commands that wait for an answer, oldest first. */
export function useApprovals(): Approval[] {
  return useQuery(approvalsQuery).data ?? [];
}

/** A chat runs one tool at a time, so at most one of its commands waits. */
export function useApproval(sessionKey: string): Approval | undefined {
  return useApprovals().find(({ request }) => request.sessionKey === sessionKey);
}
