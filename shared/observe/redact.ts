import { createHmac } from "node:crypto";
import { isObject, type Json, type JsonObject, listAt } from "../json.ts";
import { Memo } from "../memo.ts";
import {
  embedsContainer,
  hasSecretShape,
  isSecretName,
  isShortPassword,
  looksRandom,
  namesSecretInline,
} from "./secret-patterns.ts";

export type RedactMode = "secrets" | "all";

/** `[redacted:KEY:DIGEST]`, where KEY tells which key made the digest, and ends in + if only `--redact all` hid it. */
export const DIGEST_MARK = /\[redacted:([0-9a-f]{8}\+?):[0-9a-f]{24}\]/g;

export const BY_MODE = "+";

const DEEPEST = 256;
const NEVER_SECRET = new Set(["", "true", "false"]);
/** Kubernetes' own identifiers. List items are matched by them, and a registry called "token" is no secret. */
const IDENTIFIERS = new Set(["name", "image", "mountPath"]);
const FLAG_WITH_VALUE = /^(-{0,2}[\w.-]{1,100})=(.+)$/s;

/** Copies Kubernetes objects with secrets replaced by keyed digests. Keys come out sorted, so equal objects print alike. */
export class Redactor {
  readonly #key: string;
  readonly #keyName: string;
  readonly #everything: boolean;
  readonly #copies = new Memo<JsonObject>(500_000);
  /** Most sources are shared too, and then need not be compared as text. */
  readonly #lastCopies = new WeakMap<JsonObject, { purpose: string; copy: JsonObject }>();
  // The same few names and values come in every event.
  readonly #secretFields = remembered((name) => isSecretName(name, "field"));
  readonly #secretVariables = remembered((name) => isSecretName(name, "variable"));
  readonly #secretTexts = remembered((text) => hasSecretShape(text) || namesSecretInline(text));

  constructor(key: string, mode: RedactMode) {
    this.#key = key;
    this.#keyName = this.#hmac("rollcall key name").slice(0, 8);
    this.#everything = mode === "all";
  }

  /** `partial` is for a patch, whose `args` may follow a `command` that it does not show. */
  object(object: JsonObject, { parent = "", partial = false } = {}): JsonObject {
    return this.#object(object, parent, partial, 0);
  }

  /** What `make` last gave for this purpose and an equal source. A workload's events repeat its spec, and share one copy. */
  shared(purpose: string, source: JsonObject | string, make: () => JsonObject): JsonObject {
    if (typeof source === "string") return this.#copies.get(`${purpose} ${source}`, make);
    const last = this.#lastCopies.get(source);
    if (last?.purpose === purpose) return last.copy;
    const copy = this.#copies.get(JSON.stringify([purpose, source]), make);
    this.#lastCopies.set(source, { purpose, copy });
    return copy;
  }

  #object(object: JsonObject, parent: string, partial: boolean, depth: number): JsonObject {
    const copy: JsonObject = {};
    for (const key of Object.keys(object).sort()) {
      const value = this.#field(object, key, parent, partial, depth);
      if (key !== "__proto__") copy[key] = value;
      else Object.defineProperty(copy, key, { value, enumerable: true, writable: true, configurable: true });
    }
    return copy;
  }

  #field(holder: JsonObject, key: string, parent: string, partial: boolean, depth: number): Json {
    const value = holder[key] ?? null;
    if (typeof value === "string" || typeof value === "number") return this.#scalar(holder, key, value, parent);
    if (Array.isArray(value) && /^command$|[aA]rgs$/.test(key)) {
      const command = key === "args" ? listAt(holder, "command") : [];
      const unseenFlag = partial && key === "args" && command.length === 0;
      const program = unseenFlag ? undefined : [...command, ...value.slice(0, 4)];
      return value.map((item, index) => {
        if (typeof item !== "string") return this.#nested(item, key, partial, depth + 1);
        if (index === 0 && unseenFlag && !this.#everything && !item.startsWith("-")) return this.#digest(item);
        const previous = index === 0 ? command.at(-1) : value[index - 1];
        if (!this.#everything && isShortPassword(item, previous, program)) return this.#digest(item);
        return this.#argument(item, previous);
      });
    }
    return this.#nested(value, key, partial, depth + 1);
  }

  #nested(value: Json, key: string, partial: boolean, depth: number): Json {
    if (depth > DEEPEST) return "[nested too deeply]";
    if (isObject(value)) return this.#object(value, key, partial, depth);
    if (Array.isArray(value)) return value.map((item) => this.#nested(item, key, partial, depth + 1));
    if (typeof value !== "string") return value;
    return /[eE]nv$/.test(key) ? this.#argument(value, undefined) : this.#text(value);
  }

  #scalar(holder: JsonObject, key: string, value: string | number, parent: string): Json {
    const text = String(value);
    const inEnv = /[eE]nv$/.test(parent);
    if (IDENTIFIERS.has(key) && parent !== "annotations") return hasSecretShape(text) ? this.#digest(text) : value;
    if (inEnv && key.startsWith("$")) return value;
    if (this.#everything && (inEnv || key === "command" || key === "args")) return this.#digest(text, BY_MODE);
    if (NEVER_SECRET.has(text)) return value;
    const freeForm = key === "value" || inEnv || parent === "annotations";
    const name = key !== "value" ? key : typeof holder.name === "string" ? holder.name : parent;
    const secretName = freeForm ? this.#secretVariables(name) : this.#secretFields(name);
    if (secretName || (freeForm && looksRandom(text))) return this.#digest(text);
    return typeof value === "string" ? this.#text(value) : value;
  }

  #argument(argument: string, previous: Json | undefined): string {
    if (this.#everything) return this.#digest(argument, BY_MODE);
    const [, flag, value] = FLAG_WITH_VALUE.exec(argument) ?? [];
    if (flag !== undefined && value !== undefined && !this.#isSecretFlag(previous)) {
      const secret = this.#secretVariables(flag) || this.#secretTexts(value) || looksRandom(value);
      return secret && !NEVER_SECRET.has(value) ? `${flag}=${this.#digest(value)}` : argument;
    }
    const follows = this.#isSecretFlag(previous) && !argument.startsWith("--");
    return follows || looksRandom(argument) ? this.#digest(argument) : this.#text(argument);
  }

  #isSecretFlag(argument: Json | undefined): boolean {
    return typeof argument === "string" && /^--?[\w.-]+$/.test(argument) && this.#secretVariables(argument);
  }

  #text(text: string): string {
    if (this.#secretTexts(text)) return this.#digest(text);
    return this.#everything && embedsContainer(text) ? this.#digest(text, BY_MODE) : text;
  }

  #digest(text: string, mark = ""): string {
    return `[redacted:${this.#keyName}${mark}:${this.#hmac(`value ${text}`).slice(0, 24)}]`;
  }

  #hmac(text: string): string {
    return createHmac("sha256", this.#key).update(text).digest("hex");
  }
}

function remembered(test: (text: string) => boolean): (text: string) => boolean {
  const answers = new Memo<boolean>(100_000);
  return (text) => answers.get(text, test);
}
