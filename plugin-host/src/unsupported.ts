/** What a plugin wants of OpenClaw and Creel does not have. */

import { notify } from "./rpc";

const met = new Set<string>();
let loading = true;

/** Calls whose results nobody reads. */
const ANNOUNCEMENT = /\b(register|on|log|emit|publish)[A-Z]\w*$|\.(trace|debug|info|warn|error)$/;

export function reportUnsupported(member: string): void {
  if (!loading && !met.has(member)) notify("unsupported", { member });
  met.add(member);
}

/** Ends the loading, and gives what was met during it. */
export function finishLoading(): string[] {
  loading = false;
  return [...met].sort();
}

/**
 * Takes the place of a missing member. While the plugin loads, it can be called, built and extended, and yields
 * more stand-ins. Later a call throws, since a made-up result could send the plugin down the wrong branch unseen.
 */
export function standIn(member: string): unknown {
  const refuse = (): never => {
    reportUnsupported(member);
    throw new Error(`This plugin needs a part of OpenClaw that Creel does not have (${member}).`);
  };
  const call = () => {
    reportUnsupported(member);
    if (ANNOUNCEMENT.test(member)) return () => {};
    return loading ? standIn(member) : refuse();
  };
  const proxy: object = new Proxy(class {}, {
    apply: call,
    construct: (target, args, made) => (made === proxy ? call() : Reflect.construct(target, args, made)),
    get(target, key) {
      if (key === Symbol.toPrimitive || key === Symbol.iterator || key === "toJSON") return refuse;
      if (typeof key === "symbol" || key in target) return Reflect.get(target, key);
      return key === "then" ? undefined : standIn(`${member}.${key}`);
    },
  });
  return proxy;
}
