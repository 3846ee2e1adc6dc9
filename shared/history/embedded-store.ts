import { randomBytes } from "node:crypto";
import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { type Database, open, type RootDatabase } from "lmdb";
import { messageOf, UserError } from "../errors.ts";
import { isReadableFormat, STORE_FORMAT } from "./codec.ts";

const STORE_FILE = "history.mdb";
const KEY_FILE = "redaction.key";
const LMDB_MAGIC = Buffer.from("dec0efbe", "hex");

/** The data folder: one LMDB file for the table and the queue, which any number of processes may open at once. */
export class EmbeddedStore {
  readonly #root: RootDatabase;
  readonly #notes: Database<string, string>;

  constructor(
    readonly dir: string,
    { create }: { create: boolean },
  ) {
    const path = join(dir, STORE_FILE);
    if (!create && !existsSync(path)) {
      throw new UserError(`${dir} holds no history; \`rollcall serve\` or \`rollcall import\` starts one.`);
    }
    try {
      mkdirSync(dir, { recursive: true, mode: 0o700 });
      checkFile(path);
      // Without overlapping, a commit returns only once it is on the disk.
      this.#root = open({ path, noSubdir: true, overlappingSync: false, maxDbs: 8 });
      this.#notes = this.#root.openDB({ name: "notes", encoding: "string" });
    } catch (error) {
      throw new UserError(`Cannot open the history in ${dir}: ${messageOf(error)}`, { cause: error });
    }
    const format = this.note<number>("format");
    if (format === undefined) this.transact(() => this.setNote("format", STORE_FORMAT));
    else if (!isReadableFormat(format)) {
      throw new UserError(`${dir} holds format ${format}, and this Rollcall reads format ${STORE_FORMAT}; upgrade it.`);
    }
  }

  bytes(name: string): Database<Buffer, Buffer> {
    return this.#root.openDB({ name, encoding: "binary", keyEncoding: "binary" });
  }

  /** Texts in the order of their numbers. */
  sequence(name: string): Database<string, number> {
    return this.#root.openDB({ name, encoding: "string" });
  }

  note<Value>(name: string): Value | undefined {
    const text = this.#notes.get(name);
    return text === undefined ? undefined : JSON.parse(text);
  }

  /** Only inside a transaction. */
  setNote(name: string, value: unknown): void {
    this.#notes.putSync(name, JSON.stringify(value));
  }

  /** All or nothing, and on the disk when it returns. */
  transact<Result>(action: () => Result): Result {
    try {
      return this.#root.transactionSync(() => {
        // Only now, so that reading a store leaves it open to the Rollcall that wrote it.
        if ((this.note<number>("format") ?? STORE_FORMAT) < STORE_FORMAT) this.setNote("format", STORE_FORMAT);
        return action();
      });
    } catch (error) {
      throw new Error(`Cannot write the history in ${this.dir}: ${messageOf(error)}`, { cause: error });
    }
  }

  /** Reads otherwise see another process's writes only from the next turn of the event loop. */
  refresh(): void {
    this.#root.resetReadTxn();
  }

  /** Made on first use. It is kept out of the table, so that a copy of the table cannot be used to test guesses. */
  redactionKey(): string {
    const path = join(this.dir, KEY_FILE);
    if (!existsSync(path)) {
      const draft = `${path}.${randomBytes(6).toString("hex")}`;
      writeFileSync(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
      try {
        // Unlike a rename, this leaves alone a key that another process has just made.
        linkSync(draft, path);
      } catch (error) {
        if (!existsSync(path)) throw error;
      } finally {
        rmSync(draft);
      }
    }
    const key = readFileSync(path, "utf8").trim();
    if (key.length < 16) throw new UserError(`The redaction key in ${path} is shorter than 16 characters.`);
    return key;
  }

  close(): Promise<void> {
    return this.#root.close();
  }
}

/** LMDB crashes the process on some files that it cannot use, so those are refused first. */
function checkFile(path: string): void {
  const file = openSync(path, "a+", 0o600);
  try {
    const start = Buffer.alloc(64);
    if (readSync(file, start, 0, start.length, 0) > 0 && !start.includes(LMDB_MAGIC)) {
      throw new Error(`${STORE_FILE} is not an LMDB file`);
    }
  } finally {
    closeSync(file);
  }
  accessSync(join(path, ".."), constants.W_OK);
}
