export type ServerDraft = { kind: "program" | "address"; command: string; url: string; values: string };

/** Splits at spaces outside quotes. A backslash is an ordinary character, as Windows paths need. */
export function wordsOf(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

function pairsOf(text: string, example: string): Record<string, string> | undefined {
  const pairs = text.split("\n").flatMap((line, at) => {
    if (line.trim() === "") return [];
    const [, name, value] = /^\s*([^\s=:]+)\s*[=:](.*)$/.exec(line) ?? [];
    if (name === undefined || value === undefined) throw new Error(`Write line ${at + 1} as ${example}.`);
    return [[name, value.trim()]];
  });
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

/** In the shape of `mcp.servers.<name>`. */
export function serverOf({ kind, command: line, url, values }: ServerDraft): object {
  if (kind === "address")
    return { url: url.trim(), transport: "streamable-http", headers: pairsOf(values, "Name: value") };
  const [command, ...args] = wordsOf(line);
  return { command, args, env: pairsOf(values, "NAME=value") };
}
