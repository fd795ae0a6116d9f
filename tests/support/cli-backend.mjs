// A program that answers prompts. It logs each run, and acts out the first step in script.json.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";

const [args, script] = [process.argv.slice(2), join(homedir(), "script.json")];
const files = args.filter((arg) => /\.(md|png)$/.test(arg) && existsSync(arg));
const run = {
  args,
  input: await text(process.stdin),
  cwd: process.cwd(),
  env: process.env,
  pid: process.pid,
};
const [step = {}, ...rest] = existsSync(script) ? JSON.parse(readFileSync(script, "utf8")) : [];
writeFileSync(script, JSON.stringify(rest));
appendFileSync(
  join(homedir(), "runs.jsonl"),
  `${JSON.stringify({ ...run, files: files.map((file) => readFileSync(file, "latin1")) })}\n`,
);

for (const line of step.print ?? [{ result: "Reply." }]) {
  console.log(typeof line === "string" ? line : JSON.stringify(line));
}
if (step.complain) console.error(step.complain);
if (step.hang) setInterval(() => {}, 1000);
process.exitCode = step.status;
