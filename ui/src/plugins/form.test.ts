import { expect, test } from "vitest";
import { configFrom, keyOf, savedText } from "./formValues";
import { fieldsOf, KEPT_SECRET, leavesOf } from "./schemaFields";
import { wordsOf } from "./serverDraft";

const schema = {
  $defs: { size: { type: "integer", minimum: 1 } },
  required: ["mode"],
  properties: {
    mode: { oneOf: [{ const: "fast" }, { const: "deep" }] },
    maxTokens: { anyOf: [{ $ref: "#/$defs/size" }, { type: "null" }] },
    skip: { type: "array", items: { type: "string" } },
    store: { properties: { on: { type: "boolean" }, options: { type: "object" } } },
    rules: { type: "array", items: { type: "object" } },
  },
};
const hints = { "store.options.apiKey": { sensitive: true } };

function edited(config: object, texts: Record<string, string>) {
  const edits = Object.entries(texts).map(([path, text]) => [
    keyOf({ path: path ? path.split(".") : [] }),
    text,
  ]);
  return configFrom(leavesOf(fieldsOf(schema, hints, config)), config, Object.fromEntries(edits));
}

test("each kind of value gets its kind of field, unless that could not show it", () => {
  const kinds = (config: object) => leavesOf(fieldsOf(schema, hints, config)).map(({ kind }) => kind);
  expect(kinds({})).toEqual(["choice", "number", "list", "choice", "json", "secret", "json"]);
  expect(new Set(kinds({ mode: "other", maxTokens: "many", skip: ["a\nb"], store: 1, old: 1 }))).toEqual(
    new Set(["json"]),
  );
});

test("only what was edited changes, and an emptied field is taken out", () => {
  const config = { mode: "fast", skip: [], maxTokens: null, store: { on: false }, old: 1 };
  expect(edited(config, {})).toEqual({ config, errors: {} });
  expect(edited(config, { "store.on": "", skip: " a \n\nb", "": "" }).config).toEqual({
    mode: "fast",
    skip: ["a", "b"],
    maxTokens: null,
  });
});

test("a secret within a JSON field is not shown there, and outlasts an edit of it", () => {
  const config = { mode: "fast", store: { options: { apiKey: KEPT_SECRET, port: 1 } } };
  const options = leavesOf(fieldsOf(schema, hints, config)).find(({ label }) => label === "Options");
  expect(options && JSON.parse(savedText(options, config))).toEqual({ port: 1 });
  expect(edited(config, { "store.options": '{"port": 2}' }).config).toMatchObject({
    store: { options: { apiKey: KEPT_SECRET, port: 2 } },
  });
});

test("mistakes are named by field", () => {
  expect(edited({}, { maxTokens: "0", rules: "[{a: 1}]" }).errors).toEqual({
    '["mode"]': "This is required.",
    '["maxTokens"]': "The least is 1.",
    '["rules"]': expect.stringContaining("not JSON"),
  });
});

test("a schema that is circular or nonsense still gives a form", () => {
  expect(leavesOf(fieldsOf({ properties: { next: { $ref: "#" } } }, null, {}))).toHaveLength(1);
  expect(fieldsOf({ properties: 7, allOf: [{ $ref: "#" }] }, "hints", null)).toMatchObject([
    { kind: "json", path: [] },
  ]);
  expect(fieldsOf({ type: "object", additionalProperties: false }, null, {})).toEqual([]);
});

test("a command line is split at spaces outside quotes", () => {
  const words = ["C:\\Program Files\\node.exe", "--root=my notes", "it's", ""];
  expect(wordsOf(`"C:\\Program Files\\node.exe"  --root='my notes' "it's" ""`)).toEqual(words);
});
