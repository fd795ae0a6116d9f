// `crypto.randomUUID` needs a secure context, which not every webview grants to an app's own scheme.
export function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
