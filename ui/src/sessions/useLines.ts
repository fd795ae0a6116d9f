import { useQueries } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type RefObject, useState } from "react";
import type { ListParams, SessionRow } from "../api/generated";
import { queryClient, sessionListQuery } from "../api/queries";
import { lineOf, type Place, placeOf, type Unfolded } from "./places";

const PAGE = 100;

const pageOf = (index: number) => Math.floor(index / PAGE);

export const pageQuery = (params: ListParams, page: number) =>
  sessionListQuery({ ...params, offset: page * PAGE, limit: PAGE });

/** Only the pages that hold `indices` are fetched, so a change costs the same however long the list is. */
function usePages(params: ListParams, indices: number[]) {
  const pages = [...new Set(indices.map(pageOf))];
  const results = useQueries({ queries: pages.map((page) => pageQuery(params, page)) });
  const rows = new Map<number, SessionRow>();
  for (const [at, page] of pages.entries()) {
    for (const [index, row] of results[at]?.data?.sessions.entries() ?? [])
      rows.set(page * PAGE + index, row);
  }
  return { rows, failed: results.find((result) => result.error) };
}

export type Lines = ReturnType<typeof useLines>;

/** The lines of the list: its chats, and under the one that is unfolded, its subagents or runs. */
export function useLines(
  params: ListParams,
  chats: number,
  scroller: RefObject<HTMLElement | null>,
  height: number,
) {
  const [unfolded, setUnfolded] = useState<Unfolded & { key: string }>();
  const total = chats + (unfolded?.children ?? 0);
  const virtual = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize: () => height,
    overscan: 3,
  });
  const inView = virtual.getVirtualItems().map(({ index }) => placeOf(index, unfolded));
  const indices = (child: boolean) =>
    inView.filter((place) => place.child === child).map(({ index }) => index);
  const childParams = { ...params, parentSessionKey: unfolded?.key };
  const top = usePages(params, [0, unfolded?.index ?? 0, ...indices(false)]);
  const children = usePages(childParams, indices(true));

  const find = (key: string | undefined) => [...top.rows].find(([, row]) => row.key === key);
  // The unfolded chat moves as messages arrive, and gains or loses children.
  if (unfolded && (top.rows.has(unfolded.index) || unfolded.index >= chats)) {
    const [index, row] = find(unfolded.key) ?? [];
    if (index === undefined || !row?.childCount) setUnfolded(undefined);
    else if (index !== unfolded.index || row.childCount !== unfolded.children) {
      setUnfolded({ key: row.key, index, children: row.childCount });
    }
  }

  async function fetchRow({ child, index }: Place) {
    const page = await queryClient.ensureQueryData(pageQuery(child ? childParams : params, pageOf(index)));
    return page.sessions[index % PAGE] ?? [];
  }

  return {
    virtual,
    total,
    unfolded,
    failed: top.failed ?? children.failed,
    isChild: (line: number) => placeOf(line, unfolded).child,
    rowAt(line: number) {
      const { child, index } = placeOf(line, unfolded);
      return (child ? children : top).rows.get(index);
    },
    /** Among the pages that are loaded. */
    indexOf: (key: string | undefined) => find(key)?.[0],
    lineOf: (index: number) => lineOf(index, unfolded),
    /** Folds or unfolds a chat, and returns the line that it is then on. */
    toggle(line: number): number {
      const { index } = placeOf(line, unfolded);
      const { key, childCount } = top.rows.get(index) ?? {};
      setUnfolded(
        key && childCount && key !== unfolded?.key ? { key, index, children: childCount } : undefined,
      );
      return index;
    },
    /** Also those that were never in view. */
    async rowsBetween(from: number, to: number): Promise<SessionRow[]> {
      const lines = Array.from({ length: Math.abs(to - from) + 1 }, (_, at) => Math.min(from, to) + at);
      return (await Promise.all(lines.map((line) => fetchRow(placeOf(line, unfolded))))).flat();
    },
  };
}
