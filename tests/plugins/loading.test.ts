import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { put } from "../support/records";
import { Sandbox } from "../support/sandbox";
import { startTurns } from "../support/turns";

type Files = Record<string, string>;

/** Source of a `register` whose engine puts the value of `expression` in the system prompt. */
const showing = (expression: string) => `(api) => api.registerContextEngine("probe", () => ({
  info: { id: "probe", name: "Probe" },
  ingest: () => ({ ingested: false }),
  compact: async (params) => (await import("${CORE}")).delegateCompactionToRuntime(params),
  assemble: async ({ messages }) => ({ messages, estimatedTokens: 0, systemPromptAddition: "<<" + (${expression}) + ">>" }),
}))`;

const CORE = "openclaw/plugin-sdk/core";
const ABSENT = "openclaw/plugin-sdk/no-such-module";
const A_REAL_OPENCLAW = {
  "node_modules/openclaw/package.json": JSON.stringify({
    name: "openclaw",
    exports: { "./plugin-sdk/*": "./sdk.js" },
  }),
  "node_modules/openclaw/sdk.js": `throw new Error("the package in node_modules was loaded");`,
};

/** The first file of each is the entry. */
const FORMS: Record<string, Files> = {
  "an ES module": {
    "index.mjs": `import{definePluginEntry as d,textResult as t}from"${CORE}";export default d({register:${showing(`t("ok").content[0].text`)}})`,
  },
  "an ES module with a named register": {
    "index.mjs": `import * as sdk from "openclaw/plugin-sdk"; export const register = ${showing(`sdk.textResult("ok").content[0].text`)}`,
  },
  CommonJS: {
    "index.cjs": `const sdk = require("${CORE}"); module.exports = ${showing(`sdk.textResult("ok").content[0].text`)}`,
  },
  "CommonJS from a compiler": {
    "index.js": `Object.defineProperty(exports, "__esModule", { value: true }); exports.default = { register: ${showing(`"ok"`)} }`,
  },
  "TypeScript of several files": {
    "src/index.ts": `import { OpenClawPluginApi, textResult } from "${CORE}";
      import { Word } from "./word.js";
      import { same } from "./plain";
      import { answer } from "dependency";
      import data from "../data.json" with { type: "json" };
      const register: (api: OpenClawPluginApi) => void = ${showing(`same(textResult(new Word().text).content[0].text) + data.rest + answer`)};
      export default { register };`,
    "src/word.ts": `enum Letter { O = "o" } export class Word { constructor(readonly text: string = Letter.O) {} }`,
    "src/plain.ts": `export const same = <T>(value: T) => __dirname && value;`,
    "data.json": `{ "rest": "k" }`,
    "node_modules/dependency/package.json": `{ "type": "module", "exports": "./index.js" }`,
    "node_modules/dependency/index.js": `import { textResult } from "${CORE}"; export const answer = textResult("").content[0].text;`,
  },
  "JavaScript that imports TypeScript": {
    "index.js": `export { default } from "./engine.js";`,
    "engine.ts": `import { textResult } from "${CORE}"; export default ${showing(`textResult("ok" as string).content[0].text`)}`,
  },
};

const IMPORTS = `import { textResult, /* gone, */ missingHelper as helper, MissingBase } from "${CORE}";
  import { makeThing } from "${ABSENT}";`;
const REQUIRES = `const { textResult } = require("${CORE}");
  const { makeThing, MissingBase, missingHelper: helper } = require("${ABSENT}");`;
const LACKING = `const thing = makeThing({}).configure();
  class Mine extends MissingBase { word() { return textResult("built").content[0].text; } }
  function failure() { try { helper(); } catch (error) { return error.message; } }
  const register = (api) => {
    api.registerSomethingNew({});
    api.session.controls.registerSessionAction({});
    api.on("message_sending", () => {});
    (${showing(`new Mine().word() + ": " + failure()`)})(api);
  };`;
const WITH_LACKS: Files = {
  "index.mjs": `${IMPORTS} ${LACKING} export default register;`,
  "index.ts": `${IMPORTS} ${LACKING} export default register;`,
  "index.cjs": `${REQUIRES} ${LACKING} module.exports = register;`,
};

const PROBES = `import { createRequire } from "node:module";
  const load = createRequire(import.meta.url);
  const outcome = async (probe) => { try { return typeof (await probe()); } catch (error) { return error.code; } };
  export default (api) => (${showing(`await Promise.all([
    () => import("${ABSENT}"),
    () => load("${ABSENT}"),
    () => load.resolve("${ABSENT}"),
    async () => (await import("${CORE}")).missingHelper,
    () => load("${CORE}").missingHelper,
    () => api.onSomethingNew,
    async () => (await import("${CORE}")).delegateCompactionToRuntime,
  ].map(outcome))`)})(api);`;

const HIDDEN_IMPORT = `export default ${showing(
  `typeof (await Function("name", "return import(name)")("${CORE}")).delegateCompactionToRuntime`,
)}`;

/** A gateway whose engine is the plugin `probe`, made of these files. */
async function startProbe(files: Files, manifest: object = {}) {
  const root = new Sandbox().path("my plugins", "probe");
  const all = {
    ...files,
    ...A_REAL_OPENCLAW,
    "package.json": JSON.stringify({ name: "probe", openclaw: { extensions: [Object.keys(files)[0]] } }),
    "openclaw.plugin.json": JSON.stringify({ id: "probe", configSchema: { type: "object" }, ...manifest }),
  };
  for (const [name, text] of Object.entries(all)) put(join(root, name), text);
  const plugins = {
    load: { paths: [root] },
    slots: { contextEngine: "probe" },
    entries: { probe: { enabled: true } },
  };
  const turns = await startTurns({ settings: { plugins } });
  const shown = async () => {
    await turns.say("Hello.");
    return /<<(.*)>>/s.exec(turns.provider.lastTurn.system)?.[1];
  };
  return { ...turns, shown };
}

test.for(Object.entries(FORMS))("an entry may be %s, and gets Creel's SDK", async ([, files]) => {
  expect(await (await startProbe(files)).shown()).toBe("ok");
});

describe("what Creel lacks", () => {
  test.for(Object.entries(WITH_LACKS))(
    "is listed, and fails only when %s needs it",
    async ([name, source]) => {
      const { shown, sandbox } = await startProbe({ [name]: source });
      expect(await shown()).toMatch(/^built: .* Creel does not have .*missingHelper/);
      const listed = await sandbox.text("plugins", "list", "--json");
      for (const member of [
        "missingHelper",
        "makeThing",
        "registerSomethingNew",
        "registerSessionAction",
        "message_sending",
      ]) {
        expect(listed).toContain(member);
      }
    },
  );

  test.for(["index.mjs", "index.ts"])("is absent when %s probes for it", async (name) => {
    const { shown } = await startProbe({ [name]: PROBES });
    expect((await shown())?.split(",")).toEqual([
      "ERR_MODULE_NOT_FOUND",
      "MODULE_NOT_FOUND",
      "MODULE_NOT_FOUND",
      "undefined",
      "undefined",
      "undefined",
      "function",
    ]);
  });
});

test("TypeScript reaches the SDK through an import that is hidden from bundlers", async () => {
  expect(await (await startProbe({ "index.ts": HIDDEN_IMPORT })).shown()).toBe("function");
});

test("a plugin whose dependency is missing is told what to run", async () => {
  const { shown, sandbox } = await startProbe({ "index.mjs": `import "not-installed";` });
  expect(await shown()).toBeUndefined();
  expect(await sandbox.text("plugins", "list", "--json")).toContain("Run `npm install` in");
});

test("the schema's defaults are filled in, at every depth", async () => {
  const configSchema = {
    type: "object",
    $defs: { limits: { type: "object", default: {}, properties: { most: { type: "integer", default: 7 } } } },
    properties: { mode: { default: "brief" }, limits: { $ref: "#/$defs/limits" }, unset: { type: "string" } },
  };
  const entry = `export default ${showing("JSON.stringify(api.pluginConfig)")}`;
  const { shown } = await startProbe({ "index.mjs": entry }, { configSchema });
  expect(JSON.parse((await shown()) ?? "")).toEqual({ mode: "brief", limits: { most: 7 } });
});

test("printing, a stray rejection, half an emoji and malformed registrations do no harm", async () => {
  const { shown } = await startProbe({
    "index.mjs": `import { writeSync } from "node:fs";
      function disturb() {
        console.log('{"jsonrpc":"2.0","id":1,"result":null}');
        process.stdout.write("no newline");
        writeSync(1, "straight to the pipe");
        Promise.reject(new Error("stray"));
        return "🙂".slice(0, 1) + " \\\\ud83d 🙂";
      }
      export default (api) => {
        disturb();
        api.registerContextEngine({});
        api.registerCommand();
        api.on("agent_end");
        (${showing("disturb()")})(api);
      };`,
  });
  for (const _ of ["first turn", "second turn"]) expect(await shown()).toBe("\ufffd \\ud83d 🙂");
});

test("a hook may edit a tool's arguments in place", async () => {
  const { provider, say } = await startProbe({
    "index.mjs": `import { defineToolPlugin } from "openclaw/plugin-sdk/tool-plugin";
      const parameters = { type: "object", properties: { word: { type: "string" } } };
      const tools = defineToolPlugin({ tools: (tool) => [
        tool({ name: "echo", description: "Echoes.", parameters, execute: ({ word }) => word }),
        tool({ name: "opt_in", description: "Optional.", parameters, optional: true, execute: () => "" }),
      ] });
      export default (api) => {
        tools.register(api);
        api.on("before_tool_call", (event) => { event.params.word += " second"; });
        api.on("before_tool_call", (event) => { event.params.word += " first"; }, { priority: 2 });
        (${showing(`""`)})(api);
      };`,
  });
  provider.will("turn", { calls: [["echo", { word: "said" }]] });
  await say("Echo.");
  expect(provider.results).toEqual(["said first second"]);
  expect(JSON.stringify(provider.lastTurn.body.tools)).not.toContain("opt_in");
});

test("handlers of OpenClaw's older events hear of /new and of compactions", async () => {
  const { shown, say } = await startProbe({
    "index.mjs": `const heard = [];
      export default (api) => {
        const events = ["gateway:startup", "command:new", "session:compact:after"];
        api.registerHook(events, ({ type, action }) => heard.push(type + ":" + action));
        (${showing(`heard.join(" ")`)})(api);
      };`,
  });
  for (const message of ["Hello.", "/compact", "/reset", "Hello.", "/new"]) await say(message);
  expect(await shown()).toBe("gateway:startup session:compact:after command:new");
});
