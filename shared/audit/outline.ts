// Where the parts of an event lie in its line, so that a later stage can say which of them it will not read.
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
} from "./ascii.ts";
import type { ByteWindow } from "./byte-window.ts";
import { endOfCompactValue } from "./compact-json.ts";
import type { EventHeader } from "./event.ts";
import { type Recurrence, Recurrences } from "./recurrences.ts";

/** Which members of a value are worth finding. */
export interface Shape {
  /** Its key in the object that holds it. */
  key: string;
  members?: Shape[];
  items?: Shape;
  /** Where many events have the very same text. */
  recurrences?: Recurrences;
}

/** The bytes of one JSON value, and of the members or items that its shape names. */
export interface Part {
  shape: Shape;
  start: number;
  end: number;
  /** In the order of the line. One that has recurred is not taken apart again. */
  parts: readonly Part[];
  recurrence: Recurrence | undefined;
}

/** A valid event that was no dry run, was not truncated, and has a status and a response. */
export interface OutlinedEvent {
  header: EventHeader;
  time: number;
  code: number;
  cluster?: string;
  /** The line as far as its bodies. */
  head: string;
  request?: Part;
  response: Part;
  window: ByteWindow;
}

/** Spares a reader the parsing of what would make no difference. It may remember the events of one input. */
export interface Abridger {
  /** The parts to read as null, none of them inside one that recurs. "all" makes the event a skimmed one. */
  unread(event: OutlinedEvent): Part[] | "all";
}

const recurring = (key: string, members?: Shape[]): Shape => ({
  key,
  members,
  items: undefined,
  recurrences: new Recurrences(),
});
const plain = (key: string, members?: Shape[], items?: Shape): Shape => ({
  key,
  members,
  items,
  recurrences: undefined,
});

const KUBERNETES_OBJECT = [
  plain("kind"),
  plain("metadata", [
    plain("resourceVersion"),
    plain("generation"),
    recurring("labels"),
    recurring("annotations"),
    recurring("ownerReferences"),
    plain("managedFields", undefined, plain("", [recurring("fieldsV1")])),
  ]),
  recurring("spec", [recurring("template")]),
  plain("status", [plain("conditions")]),
];

export const SHAPES = {
  event: plain(""),
  user: recurring("user"),
  request: plain("requestObject", KUBERNETES_OBJECT),
  response: plain("responseObject", KUBERNETES_OBJECT),
  annotations: recurring("annotations"),
};

export function memberOf(part: Part | undefined, key: string): Part | undefined {
  for (const member of part?.parts ?? []) if (member.shape.key === key) return member;
  return undefined;
}

/** Checks the value at `start` as `endOfCompactValue` does. It gives nothing if a key is in doubt: repeated or escaped. */
export function outlineOf(window: ByteWindow, start: number, shape: Shape): Part | undefined {
  const { bytes } = window;
  const { members, items, recurrences } = shape;
  const first = bytes[start];
  // Only a closing bracket shows that a known text is the whole value.
  const mayRecur = recurrences !== undefined && (first === OPEN_BRACE || first === OPEN_BRACKET);
  const known = mayRecur ? recurrences.at(window, start) : undefined;
  if (known) return { shape, start, end: start + known.length, parts: [], recurrence: known };
  const parts: Part[] = [];
  let end: number;
  if (members && first === OPEN_BRACE && bytes[start + 1] === QUOTE) end = endOfObject(window, start, members, parts);
  else if (items && first === OPEN_BRACKET && bytes[start + 1] === OPEN_BRACE)
    end = endOfList(window, start, items, parts);
  else end = endOfCompactValue(bytes, start);
  if (end < 0) return undefined;
  return { shape, start, end, parts, recurrence: mayRecur ? recurrences.add(window, start, end) : undefined };
}

/** The parts of one that had recurred, and so was not taken apart. */
export function takenApart(window: ByteWindow, part: Part): Part {
  const { members } = part.shape;
  const parts: Part[] = [];
  if (!members || part.parts.length > 0 || endOfObject(window, part.start, members, parts) < 0) return part;
  return { ...part, parts };
}

function endOfObject(window: ByteWindow, start: number, members: Shape[], parts: Part[]): number {
  const { bytes } = window;
  let at = start;
  do {
    if (bytes[at + 1] !== QUOTE) return -1;
    const keyStart = at + 2;
    for (at = keyStart; bytes[at] !== QUOTE; at++) {
      if ((bytes[at] ?? 0) < SPACE || bytes[at] === BACKSLASH) return -1;
    }
    if (bytes[at + 1] !== COLON) return -1;
    const member = memberAt(bytes, keyStart, at, members);
    if (member) {
      for (const earlier of parts) if (earlier.shape === member) return -1;
      const part = outlineOf(window, at + 2, member);
      if (!part) return -1;
      parts.push(part);
      at = part.end;
    } else at = endOfCompactValue(bytes, at + 2);
  } while (at >= 0 && bytes[at] === COMMA);
  return at >= 0 && bytes[at] === CLOSE_BRACE ? at + 1 : -1;
}

function endOfList(window: ByteWindow, start: number, items: Shape, parts: Part[]): number {
  let at = start;
  do {
    const part = outlineOf(window, at + 1, items);
    if (!part) return -1;
    parts.push(part);
    at = part.end;
  } while (window.bytes[at] === COMMA);
  return window.bytes[at] === CLOSE_BRACKET ? at + 1 : -1;
}

function memberAt(bytes: Buffer, start: number, end: number, members: Shape[]): Shape | undefined {
  for (let index = 0; index < members.length; index++) {
    const member = members[index] as Shape;
    const { key } = member;
    if (key.length !== end - start) continue;
    let same = 0;
    while (same < key.length && key.charCodeAt(same) === bytes[start + same]) same++;
    if (same === key.length) return member;
  }
  return undefined;
}
