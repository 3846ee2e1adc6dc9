import { isObject, type Json } from "../../json.ts";
import { DIGEST_MARK } from "../../observe/redact.ts";
import type { Change } from "../model.ts";
import type { Attributed } from "./attribution.ts";
import { pathText } from "./path.ts";

export function withoutDigests(text: string): string {
  return text.includes("[redacted:") ? text.replace(DIGEST_MARK, "[redacted]") : text;
}

function hidden(value: Json): Json {
  if (typeof value === "string") return withoutDigests(value);
  if (Array.isArray(value)) return value.map(hidden);
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, child]) => [key, hidden(child)]))
    : value;
}

function digestsIn(value: Json = null): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.includes("[redacted:") ? `${text.match(DIGEST_MARK)?.sort() ?? ""}` : "";
}

/** The only way from a difference into the output, so no digest gets there. */
export function toChange({ steps, before, after, cause, by, beforeUnknown }: Attributed): Change {
  const [was, is] = [digestsIn(before), digestsIn(after)];
  return {
    path: withoutDigests(pathText(steps)),
    before: before === undefined ? undefined : hidden(before),
    after: after === undefined ? undefined : hidden(after),
    cause,
    by,
    beforeUnknown,
    secretChanged: was || is ? was !== is : undefined,
  };
}
