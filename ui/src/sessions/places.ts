/** The one chat that is unfolded: its index among the top-level chats, and how many follow under it. */
export type Unfolded = { index: number; children: number };

/** Where a line of the list comes from: the top-level chats, or the children of the unfolded one. */
export type Place = { child: boolean; index: number };

export function placeOf(line: number, unfolded: Unfolded | undefined): Place {
  if (!unfolded || line <= unfolded.index) return { child: false, index: line };
  const below = line - unfolded.index - 1;
  return below < unfolded.children
    ? { child: true, index: below }
    : { child: false, index: line - unfolded.children };
}

export function lineOf(index: number, unfolded: Unfolded | undefined): number {
  return unfolded && index > unfolded.index ? index + unfolded.children : index;
}
