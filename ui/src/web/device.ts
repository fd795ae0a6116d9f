const DATABASE = "creel";
const STORE = "keys";
const NAME = "device";

export type Device = { id: string; publicKey: string; sign(text: string): Promise<string> };

function settled<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function withKeys<T>(work: (keys: IDBObjectStore) => Promise<T>): Promise<T> {
  const opening = indexedDB.open(DATABASE);
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  const database = await settled(opening);
  const transaction = database.transaction(STORE, "readwrite");
  const ended = new Promise((resolve) => {
    transaction.oncomplete = transaction.onabort = resolve;
  });
  try {
    return await work(transaction.objectStore(STORE));
  } finally {
    await ended;
    database.close();
  }
}

/** One transaction, so that two tabs that open together end up with the same key. */
function keptOr(fresh: CryptoKeyPair): Promise<CryptoKeyPair> {
  return withKeys(async (keys) => {
    const kept = await settled<CryptoKeyPair | undefined>(keys.get(NAME));
    if (!kept) await settled(keys.add(fresh, NAME));
    return kept ?? fresh;
  });
}

const hex = (bytes: ArrayBuffer) =>
  Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");

const base64url = (bytes: ArrayBuffer) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

async function newKeys(): Promise<CryptoKeyPair> {
  if (!isSecureContext) throw new Error("Open this page over https, or through a tunnel to localhost.");
  return crypto.subtle.generateKey("Ed25519", false, ["sign", "verify"]).catch(() => {
    throw new Error("This browser cannot make an Ed25519 key. Update it, or use the app.");
  });
}

/** This browser's identity. No script can read its private key, not even ours. */
export async function loadDevice(): Promise<Device> {
  const fresh = await newKeys();
  // Where storage is switched off, the key lasts as long as the page.
  const { publicKey, privateKey } = await keptOr(fresh).catch(() => fresh);
  const raw = await crypto.subtle.exportKey("raw", publicKey);
  return {
    id: hex(await crypto.subtle.digest("SHA-256", raw)),
    publicKey: base64url(raw),
    sign: async (text) =>
      base64url(await crypto.subtle.sign("Ed25519", privateKey, new TextEncoder().encode(text))),
  };
}

export function forgetDevice(): Promise<void> {
  return withKeys((keys) => settled(keys.delete(NAME)));
}
