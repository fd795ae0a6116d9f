import { createHash } from "node:crypto";

/** The same seed gives the same choices everywhere. */
export class Random {
  #draws = 0;

  constructor(readonly seed: string | number) {}

  #draw(): Buffer {
    return createHash("sha256")
      .update(`${this.seed}/${this.#draws++}`)
      .digest();
  }

  /** From `low` to `high`, both included. */
  between(low: number, high: number): number {
    return low + (this.#draw().readUInt32LE() % (high - low + 1));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)];
  }

  /** Text that hardly compresses, so that it takes up room in a store. */
  noise(characters: number): string {
    const shake = createHash("shake256", { outputLength: characters }).update(this.#draw());
    return shake.digest("base64").slice(0, characters);
  }
}
