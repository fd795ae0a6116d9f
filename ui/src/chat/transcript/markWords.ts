const NAME = "found";
const MOST_MARKS = 200;

function rangesOf(words: string[], root: Element): Range[] {
  const escaped = words
    .filter((word) => word.trim())
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (escaped.length === 0) return [];
  const pattern = new RegExp(escaped.join("|"), "giu");
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const ranges: Range[] = [];
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    for (const match of (node.textContent ?? "").matchAll(pattern)) {
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      if (ranges.push(range) === MOST_MARKS) return ranges;
    }
  }
  return ranges;
}

/** Marks `words` in `root` without touching React's DOM, and returns the first place they occur. */
export function markWords(words: string[], root: Element): Range | undefined {
  const ranges = rangesOf(words, root);
  if ("highlights" in CSS) CSS.highlights.set(NAME, new Highlight(...ranges));
  return ranges[0];
}

export function unmarkWords() {
  if ("highlights" in CSS) CSS.highlights.delete(NAME);
}
