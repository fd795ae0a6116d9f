// Figures stand inside English sentences; dates and times follow the system.
const whole = new Intl.NumberFormat("en-US");

export const count = (n: number) => whole.format(n);

export const plural = (n: number, noun: string) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

const rounded = (n: number) => (n < 10 ? Number(n.toFixed(1)) : Math.round(n));

export function shortCount(n: number): string {
  if (n < 1000) return String(n);
  if (n >= 999_500_000) return `${rounded(n / 1e9)}B`;
  return n < 999_500 ? `${rounded(n / 1000)}k` : `${rounded(n / 1_000_000)}M`;
}

export function bytes(n: number): string {
  if (n < 1e3) return plural(n, "byte");
  if (n < 1e6) return `${rounded(n / 1e3)} kB`;
  return n < 1e9 ? `${rounded(n / 1e6)} MB` : `${rounded(n / 1e9)} GB`;
}

export function dollars(n: number): string {
  const digits = n > 0 && n < 0.1 ? 4 : 2;
  return `$${n.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

export function tokenChange(before: number | undefined, after: number | undefined): string {
  if (!before) return "";
  return after ? `${count(before)} → ${count(after)} tokens` : `from ${count(before)} tokens`;
}

/** Reads "128000", "128,000" or "128k". */
export function parseCount(text: string): number | undefined {
  const match = /^(\d{1,9})(k?)$/i.exec(text.replace(/[\s,_]/g, ""));
  return match ? Number(match[1]) * (match[2] ? 1000 : 1) : undefined;
}

export const quoted = (title: string) => `“${title.length > 48 ? `${head(title, 47)}…` : title}”`;

/** Cuts without splitting a surrogate pair. */
export function head(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}
