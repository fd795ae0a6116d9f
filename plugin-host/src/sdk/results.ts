export function textResult(text: string, details?: unknown) {
  return { content: [{ type: "text", text }], details };
}

export function jsonResult(payload: unknown) {
  return textResult(JSON.stringify(payload, null, 2), payload);
}
