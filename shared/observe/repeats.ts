// What the observer would not read, or would only find again. Two thirds of a log's bodies are status writes, and most of
// those show what the one before showed.

import type { ReadOptions } from "../audit/event.ts";
import { type Abridger, memberOf, type OutlinedEvent, type Part } from "../audit/outline.ts";
import { parseOutlined } from "../audit/parse-outlined.ts";
import { digestOf } from "../digest.ts";
import { objectAt } from "../json.ts";
import { workloadKind } from "./kinds.ts";
import { isWanted } from "./scope.ts";
import { progressOf } from "./snapshot.ts";
import { controllerOf } from "./subject.ts";
import { isController } from "./writer.ts";

const MOST_REMEMBERED_CHARACTERS = 8_000_000;

/** The response is the object itself, so the observer does not fall back on the request. */
const WHOLE_KIND = /^"(?!(?:Status|Table|PartialObjectMetadata)")\w+"$/;
/** A string cannot hold these bare quotes, so only the event's own objectRef can match. */
const OBJECT_REF = /,"objectRef":\{(.*?)(?:,"resourceVersion":"\d*")?,"subresource":"status"\}/;

/** For a reader that either keeps all that an input gives, or starts that input again. */
export const ABRIDGED: ReadOptions = { wanted: isWanted, abridger: () => new RepeatFilter() };

/**
 * The events that it lets through give the same observations as they would whole. Those that it holds back would give
 * only what a SightingCache drops, and the same care applies: throw it away if what it let through is lost.
 */
export class RepeatFilter implements Abridger {
  readonly #latest = new Map<string, { shown: string; time: number }>();
  #characters = 0;

  unread(event: OutlinedEvent): Part[] | "all" {
    const { header, request, response, window } = event;
    const { verb, apiGroup, resource, subresource } = header;
    const byController = (): boolean => isController({ user: header.username, agent: header.userAgent });
    // Controllers race each other, and many of their writes end in a conflict.
    if (event.code >= 300) return subresource === "status" || byController() ? "all" : [];
    const [kind, metadata] = [memberOf(response, "kind"), memberOf(response, "metadata")];
    if (!kind || !WHOLE_KIND.test(window.slice(kind.start, kind.end)) || !metadata?.parts.length) return [];
    const [spec, status] = [memberOf(response, "spec"), memberOf(response, "status")];
    const [managedFields, conditions] = [memberOf(metadata, "managedFields"), memberOf(status, "conditions")];
    if (apiGroup === "") return verb === "delete" ? present(managedFields, spec, conditions) : [];

    const revision =
      workloadKind({ group: apiGroup, resource }) === "ReplicaSet" &&
      controllerOf({ ownerReferences: parseOutlined(window, memberOf(metadata, "ownerReferences")) }) !== undefined;
    if (subresource !== "status" || (verb !== "update" && verb !== "patch")) {
      const replaces = subresource === "" && (verb === "update" || verb === "create");
      return revision && replaces && byController() ? present(request, managedFields, status) : [];
    }
    const ignored = present(memberOf(metadata, "resourceVersion"), managedFields, status);
    if (revision) {
      const template = digestOf(objectAt(parseOutlined(window, spec), "template") ?? []);
      const isRepeat = this.#isRepeat(event, template, present(...ignored, memberOf(metadata, "generation"), spec));
      return isRepeat ? "all" : present(request, managedFields, status);
    }
    const progress = progressOf({ status: parseOutlined(window, status, present(conditions)) });
    return this.#isRepeat(event, JSON.stringify(progress), ignored) ? "all" : present(request, conditions);
  }

  /** `summary` stands for all that matters in the ignored parts. */
  #isRepeat(
    { header, time, cluster, head, response, window }: OutlinedEvent,
    summary: string,
    ignored: Part[],
  ): boolean {
    const ref = OBJECT_REF.exec(head)?.[1];
    if (ref === undefined) return false;
    const key = [cluster, ref].join("\n");
    const pieces = [header.username, header.userAgent, summary];
    let at = response.start;
    for (const { start, end } of ignored.sort((a, b) => a.start - b.start)) {
      pieces.push(window.slice(at, start));
      at = end;
    }
    pieces.push(window.slice(at, response.end));
    // Joining makes a copy, where a slice would keep all the text around it alive.
    const shown = pieces.join("\n");
    const latest = this.#latest.get(key);
    if (latest?.shown === shown && latest.time < time) return true;
    this.#characters += shown.length - (latest?.shown.length ?? -key.length);
    if (this.#characters > MOST_REMEMBERED_CHARACTERS) {
      this.#latest.clear();
      this.#characters = 0;
    } else this.#latest.set(key, { shown, time });
    return false;
  }
}

function present(...parts: (Part | undefined)[]): Part[] {
  return parts.filter((part) => part !== undefined);
}
