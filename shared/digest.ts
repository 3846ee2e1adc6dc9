import { hash } from "node:crypto";
import { once } from "./memo.ts";

/** 96 bits of SHA-256 in hex: the same parts always give the same id. */
export function digest(...parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts)).slice(0, 24);
}

/** The digest of an object that never changes. */
export const digestOf: (value: object) => string = once((value) => digest(value));
