import type { Json } from "../json.ts";
import type { ByteWindow } from "./byte-window.ts";
import { type Part, takenApart } from "./outline.ts";

/**
 * What JSON.parse would give, with null for a part that is not there and for each of the `unread` parts in it. What
 * recurs is shared with other events, so nothing may be changed.
 */
export function parseOutlined(window: ByteWindow, part: Part | undefined, unread: readonly Part[] = []): Json {
  if (!part) return null;
  if (!part.recurrence) return parse(window, part, unread);
  part.recurrence.value ??= parse(window, takenApart(window, part), []);
  return part.recurrence.value;
}

function parse(window: ByteWindow, whole: Part, unread: readonly Part[]): Json {
  let text = "";
  let at = whole.start;
  for (const { start, end } of holesIn(whole, unread, [])) {
    text += `${window.decoded(at, start)}null`;
    at = end;
  }
  const value: Json = JSON.parse(text + window.decoded(at, whole.end));
  fill(window, value, whole, unread);
  return value;
}

function holesIn({ parts }: Part, unread: readonly Part[], holes: Part[]): Part[] {
  for (const part of parts) {
    if (part.recurrence || unread.includes(part)) holes.push(part);
    else if (part.parts.length > 0) holesIn(part, unread, holes);
  }
  return holes;
}

function fill(window: ByteWindow, value: Json, { shape, parts }: Part, unread: readonly Part[]): void {
  const holder = value as Record<string | number, Json>;
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index] as Part;
    if (unread.includes(part)) continue;
    const key = shape.items ? index : part.shape.key;
    if (part.recurrence) holder[key] = parseOutlined(window, part);
    else if (part.parts.length > 0) fill(window, holder[key] as Json, part, unread);
  }
}
