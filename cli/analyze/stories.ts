import { getHeapStatistics } from "node:v8";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { MIB } from "../../shared/audit/limits.ts";
import type { Observation } from "../../shared/observe/observation.ts";

/** Packing costs as much as reading did, so it begins only once this thread's heap has grown this large. */
const ROOMY_HEAP_BYTES = 96 * MIB;
const FEWEST_PACKED = 2000;

/** A story's observations as compressed JSON, in a tenth of the memory. A thread can send it to another. */
export type PackedStory = Uint8Array[];

/** Observations by story, in no order. */
export class Stories {
  readonly #loose = new Map<string, Observation[]>();
  readonly #packed = new Map<string, PackedStory>();
  #added = 0;

  constructor(private readonly roomyHeapBytes = ROOMY_HEAP_BYTES) {}

  add(key: string, observation: Observation): void {
    const story = this.#loose.get(key);
    if (story) story.push(observation);
    else this.#loose.set(key, [observation]);
    if (++this.#added % FEWEST_PACKED === 0 && getHeapStatistics().used_heap_size > this.roomyHeapBytes) {
      for (const each of this.#loose.keys()) this.#pack(each);
    }
  }

  keys(): Set<string> {
    return new Set([...this.#packed.keys(), ...this.#loose.keys()]);
  }

  addPacked(key: string, parts: PackedStory): void {
    this.#packed.set(key, [...(this.#packed.get(key) ?? []), ...parts]);
  }

  removePacked(key: string): PackedStory {
    this.#pack(key);
    return this.#removeParts(key);
  }

  remove(key: string): Observation[] {
    const parts = this.#removeParts(key).map((part): Observation[] => JSON.parse(inflateRawSync(part).toString()));
    return [...parts, this.#removeLoose(key)].flat();
  }

  #pack(key: string): void {
    const observations = this.#removeLoose(key);
    if (observations.length === 0) return;
    // zlib's result is a view of a larger buffer.
    this.addPacked(key, [new Uint8Array(deflateRawSync(JSON.stringify(observations), { level: 1 }))]);
  }

  #removeLoose(key: string): Observation[] {
    const observations = this.#loose.get(key) ?? [];
    this.#loose.delete(key);
    return observations;
  }

  #removeParts(key: string): PackedStory {
    const parts = this.#packed.get(key) ?? [];
    this.#packed.delete(key);
    return parts;
  }
}
