import type { Methods, RemoteHost, RemoteView } from "../api/generated";
import { saved } from "../lib/saved";
import { createStore } from "../lib/store";
import { forbids, NOT_ALLOWED } from "../web/access";

/** A method, or `method#part` for something that it can do. */
export type Ability = keyof Methods | `${keyof Methods}#${string}`;

/** The saved connection that this page is about. `null` for this computer, and in a browser. */
export const shown = createStore<RemoteView | null>(null);

/** As it was when last reached, so that nothing changes shape while the connection is down. */
export const lastReached = createStore<RemoteHost | null>(null);

export const isRemote = () => shown.get() !== null;

/** Why the host cannot do it, or will not for this device. */
export const lack = (ability?: Ability): string | undefined =>
  forbids(ability) ? NOT_ALLOWED : ability && lastReached.get()?.lacks[ability];

export const software = ({ product, version }: RemoteHost) => `${product} ${version}`;

const forHost = (name: string) => (isRemote() ? `at ${shown.get()?.address} ${name}` : name);

/** Chats on two hosts can have the same key, and a draft for one must not turn up in the other. */
export const savedForHost: Pick<typeof saved, "get" | "set"> = {
  get: (name) => saved.get(forHost(name)),
  set: (name, value) => saved.set(forHost(name), value),
};
