import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { asked } from "../support/life";
import { MAIN } from "../support/openclaw";
import { put } from "../support/records";
import { expectSame, forget, preview, startRecalling } from "./setup";

const FACT = "My puppy chews slippers.";
const QUESTION = "Name the dog?";

/** A BERT with no layers, in which "dog" and "puppy" mean the same and every other word means nothing. */
function toyModel(): Record<string, Buffer> {
  const vocab = { "[UNK]": 0, dog: 1, puppy: 2 };
  const tensors: Record<string, [number[], number[]]> = {
    "word_embeddings.weight": [
      [3, 2],
      [0, 0, 1, -1, 1, -1],
    ],
    "position_embeddings.weight": [[64, 2], Array(128).fill(0)],
    "token_type_embeddings.weight": [
      [1, 2],
      [0, 0],
    ],
    "LayerNorm.weight": [[2], [1, 1]],
    "LayerNorm.bias": [[2], [0, 0]],
  };
  const [header, numbers]: [Record<string, object>, number[]] = [{}, []];
  for (const [name, [shape, values]] of Object.entries(tensors)) {
    const data_offsets = [4 * numbers.length, 4 * numbers.push(...values)];
    header[`embeddings.${name}`] = { dtype: "F32", shape, data_offsets };
  }
  const json = (value: object) => Buffer.from(JSON.stringify(value));
  const length = Buffer.from(BigUint64Array.of(BigInt(json(header).length)).buffer);
  return {
    "config.json": json({
      model_type: "bert",
      hidden_size: 2,
      intermediate_size: 2,
      num_attention_heads: 1,
      num_hidden_layers: 0,
      vocab_size: 3,
      type_vocab_size: 1,
      max_position_embeddings: 64,
      layer_norm_eps: 1e-12,
    }),
    "tokenizer.json": json({
      pre_tokenizer: { type: "Whitespace" },
      model: { type: "WordLevel", vocab, unk_token: "[UNK]" },
    }),
    "model.safetensors": Buffer.concat([
      length,
      json(header),
      Buffer.from(Float32Array.from(numbers).buffer),
    ]),
  };
}

async function startWithHub() {
  const [files, requests] = [toyModel(), [] as string[]];
  const hub = createServer(({ url = "" }, response) => {
    requests.push(url);
    const file = files[url.replace("/toys/bert/resolve/main/", "")];
    response.writeHead(file ? 200 : 404).end(file);
  });
  await once(hub.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void hub.close());
  const life = await startRecalling({
    env: { HF_ENDPOINT: `http://127.0.0.1:${(hub.address() as AddressInfo).port}` },
  });
  await forget(life, [FACT]);
  return { life, requests };
}

const isRecalled = async (life: Parameters<typeof preview>[0]) =>
  JSON.stringify((await preview(life, QUESTION)).recalled).includes(FACT);

test("a model is fetched only when asked for, once, and then finds what shares no word", async () => {
  const { life, requests } = await startWithHub();
  expect(await isRecalled(life)).toBe(false);
  expect(await life.text("embeddings")).toContain("Embeddings are off.");
  expect(requests).toEqual([]);

  expect(await life.text("embeddings", "on", "toys/bert")).toContain("Embeddings are on");
  await life.text("embeddings", "off");
  expect(await isRecalled(life)).toBe(false);
  await life.text("embeddings", "on", "toys/bert");
  expect(requests).toHaveLength(3);
  const shown = await preview(life, QUESTION);
  await life.tell(MAIN, QUESTION);
  expect(asked(life.provider.lastTurn)).toContain(FACT);
  expectSame(shown, life.provider.lastTurn);
});

test("a folder serves as well, and a model that is missing or broken never stops a turn", async () => {
  const { life, requests } = await startWithHub();
  expect(await life.failure("embeddings", "on", "toys/none")).toContain("404");
  expect(await life.failure("embeddings", "on", "../../escape")).toContain("owner/model");
  const downloads = join(life.stateDir, "models");
  expect(existsSync(downloads) ? readdirSync(downloads) : []).toEqual([]);

  await life.text("config", "set", "recall.embeddingModel", "toys/bert");
  await life.tell(MAIN, "Tell me about slippers.");
  expect(asked(life.provider.lastTurn)).toContain(FACT);
  expect(await life.text("doctor")).toContain("cannot be used");
  expect(requests).toHaveLength(1);

  for (const [name, bytes] of Object.entries(toyModel())) put(life.path("toy", name), bytes);
  await life.text("embeddings", "on", life.path("toy"));
  await life.call("sessions.compact", { key: MAIN });
  expect(await isRecalled(life)).toBe(true);
  put(life.path("toy", "model.safetensors"), "Not a model.");
  expect(await life.failure("embeddings", "on", life.path("toy"))).toContain("cannot be used");
});
