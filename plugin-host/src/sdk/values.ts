import { isName, isRecord } from "../values";

export { isName as hasNonEmptyString, isRecord, messageOf as formatErrorMessage } from "../values";

export const asOptionalRecord = (value: unknown) => (isRecord(value) ? value : undefined);
export const asNullableRecord = (value: unknown) => asOptionalRecord(value) ?? null;
export const normalizeOptionalString = (value: unknown) => (isName(value) ? value.trim() : undefined);
export const normalizeOptionalLowercaseString = (value: unknown) =>
  normalizeOptionalString(value)?.toLowerCase();
export const normalizeLowercaseStringOrEmpty = (value: unknown) =>
  normalizeOptionalLowercaseString(value) ?? "";
