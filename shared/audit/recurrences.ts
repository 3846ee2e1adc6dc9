import type { Json } from "../json.ts";
import type { ByteWindow } from "./byte-window.ts";

/** Valid JSON, as Latin-1, and its value once somebody has asked for that. */
export interface Recurrence {
  text: string;
  length: number;
  middle: number | undefined;
  last: number | undefined;
  value: Json | undefined;
}

const MOST_REMEMBERED = 32;
const MOST_BYTES = 32 * 1024;

/**
 * The values that lately stood in one place of an event. A log repeats the same specs, users and field sets, and to
 * find one again is many times quicker than to check it, let alone parse it.
 */
export class Recurrences {
  /** The last one that was found is first. */
  readonly #recent: Recurrence[] = [];

  at(window: ByteWindow, start: number): Recurrence | undefined {
    const recent = this.#recent;
    const { bytes } = window;
    for (let index = 0; index < recent.length; index++) {
      const known = recent[index] as Recurrence;
      const { length } = known;
      // Two bytes rule out nearly all the others.
      if (bytes[start + length - 1] !== known.last || bytes[start + (length >> 1)] !== known.middle) continue;
      if (window.slice(start, start + length) !== known.text) continue;
      for (; index > 0; index--) recent[index] = recent[index - 1] as Recurrence;
      recent[0] = known;
      return known;
    }
    return undefined;
  }

  add({ bytes }: ByteWindow, start: number, end: number): Recurrence | undefined {
    const length = end - start;
    if (length > MOST_BYTES) return undefined;
    const text = bytes.toString("latin1", start, end);
    const fresh = { text, length, middle: bytes[start + (length >> 1)], last: bytes[end - 1], value: undefined };
    if (this.#recent.unshift(fresh) > MOST_REMEMBERED) this.#recent.pop();
    return fresh;
  }
}
