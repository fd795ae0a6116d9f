/** The modules of OpenClaw's SDK that Creel has, in part. */

import { SDK } from "../loading/specifier";
import type { Fields } from "../values";
import * as core from "./core";
import * as entry from "./entry";
import * as keys from "./keys";
import * as logging from "./logging";
import * as memory from "./memory";
import * as params from "./params";
import * as paths from "./paths";
import * as queue from "./queue";
import * as results from "./results";
import * as runtimeStore from "./runtime-store";
import * as toolPlugin from "./tool-plugin";
import * as transcript from "./transcript";
import * as values from "./values";

const parts: Record<string, Fields> = {
  core,
  "plugin-entry": entry,
  "session-transcript-runtime": transcript,
  "memory-host-core": { ...memory, ...keys },
  "tool-plugin": toolPlugin,
  "runtime-store": runtimeStore,
  routing: keys,
  "state-paths": paths,
  "agent-runtime": { ...paths, ...keys },
  "logging-core": logging,
  "param-readers": params,
  "tool-results": results,
  "keyed-async-queue": queue,
  "string-coerce-runtime": values,
  "error-runtime": values,
};

export const modules: Record<string, Fields> = {
  [SDK]: Object.assign({}, ...Object.values(parts)),
  ...Object.fromEntries(Object.entries(parts).map(([name, members]) => [`${SDK}/${name}`, members])),
};
