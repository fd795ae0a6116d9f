/** The text blocks of a stored, streamed or outgoing message, joined by newlines. */
export function textOf(message: unknown): string {
  const content = (message as { content?: unknown } | undefined)?.content;
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content
    .filter((block) => block.type === "text")
    .map((block) => block.text)
    .join("\n");
}

export function textsOf(holder: { messages: unknown[] }): string[] {
  return holder.messages.map(textOf);
}

/** Prose of a chosen size, to fill a context window. */
export function filler(characters: number): string {
  const sentence = "The tide came in over the flats and the boats swung round on their moorings. ";
  return sentence
    .repeat(Math.ceil(characters / sentence.length))
    .slice(0, characters)
    .trim();
}
