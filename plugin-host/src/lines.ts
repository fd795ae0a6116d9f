/** JSON lines over the standard streams, which plugins must not disturb. */

const NEWLINE = 0x0a;
const write = process.stdout.write.bind(process.stdout);

/** From here on, what plugins print goes to stderr. */
export function reserveStdout(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
  // Some loggers write to `process.stdout.fd`.
  Object.defineProperty(process, "stdout", { get: () => process.stderr });
}

export function writeLine(value: unknown): void {
  // The first newline ends whatever a plugin's child process left on the same pipe.
  write(`\n${withoutLoneSurrogates(JSON.stringify(value))}\n`);
}

/** A plugin that cuts text in the middle of an emoji leaves half of it, which is not valid Unicode. */
function withoutLoneSurrogates(json: string): string {
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\\\|\\ud[89a-f][0-9a-f]{2}/g, (found) => (found === "\\\\" ? found : "\ufffd"));
}

export function readLines(onLine: (line: string) => void, onEnd: () => void): void {
  let pieces: Buffer[] = [];
  process.stdin.on("end", onEnd).on("data", (chunk: Buffer) => {
    let rest = chunk;
    for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
      const line = Buffer.concat([...pieces, rest.subarray(0, end)]).toString();
      pieces = [];
      rest = rest.subarray(end + 1);
      if (line) onLine(line);
    }
    pieces.push(rest);
  });
}
