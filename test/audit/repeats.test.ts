import fc from "fast-check";
import { expect, test } from "vitest";
import { readLines } from "../../shared/audit/records.ts";
import { deriveStory } from "../../shared/classify/analysis.ts";
import { createObserver } from "../../shared/observe/observer.ts";
import { ABRIDGED } from "../../shared/observe/repeats.ts";
import { SightingCache } from "../../shared/observe/sighting-cache.ts";
import { readRecording, recordingNames } from "../support/recordings.ts";
import { json, lines } from "./support.ts";

const observer = createObserver({ key: "test key", redact: "secrets" });

/** All that later stages get from some lines. */
function kept(bytes, options) {
  const { events, skimmed, unreadable } = readLines(bytes, options);
  const caches = new Map();
  const observations = events.flatMap((event) => {
    const cache = caches.get(event.cluster) ?? caches.set(event.cluster, new SightingCache()).get(event.cluster);
    const fresh = observer.observe(event).filter((each) => !cache.isRedundant(each));
    for (const each of fresh) cache.remember(each);
    return fresh;
  });
  const parsed = events.map(({ time, user, userAgent = "" }) => ({ time, username: user.username, userAgent }));
  const seen = [...parsed, ...skimmed].map(({ time, username, userAgent }) => `${time} ${username} ${userAgent}`);
  return json({ observations, seen: seen.sort(), unreadable });
}

const eventList = (texts) => `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","items":[${texts}]}`;

function expectSameAsParsed(texts) {
  for (const text of [lines(texts), eventList(texts)]) {
    const bytes = Buffer.from(text);
    const [fast, slow] = [kept(bytes, ABRIDGED), kept(bytes, {})];
    if (fast !== slow) expect(JSON.parse(fast)).toEqual(JSON.parse(slow));
  }
}

test.each(recordingNames)("%s gives the same observations abridged as whole", (name) => {
  expectSameAsParsed(readRecording(name).map(json));
});

const everyday = readRecording("everyday").filter((event) => event.responseObject);
const isStatus = (event) => event.objectRef.subresource === "status";

test.each([lines, eventList])("most status writes are never parsed (%o)", (layout) => {
  const writes = everyday.filter(isStatus);
  const { events } = readLines(Buffer.from(layout(writes.map(json))), ABRIDGED);
  expect(events.length).toBeLessThan(writes.length / 2);
});

const inResponse = (from, to) => (line) => {
  const at = line.indexOf('"responseObject"');
  return line.slice(0, at) + line.slice(at).replace(from, to);
};
const swap = (from, to) => (line) => line.replace(from, to);
const CHANGES = [
  swap(/"code":20\d/, '"code":409'),
  swap(/","verb"/, '?dryRun=All","verb"'),
  swap(/","verb"/, '?\\u0064ryRun=All","verb"'),
  swap('"authorization.k8s.io/decision":"allow"', '"audit.k8s.io/truncated":"true"'),
  swap(/"requestObject":.*,"responseObject"/, '"requestObject":"skipped-too-big-size-object","responseObject"'),
  swap(/"username":"[^"]*"/, '"username":"ana"'),
  swap(/"userAgent":"[^"]*"/, '"userAgent":"kubectl/v1.30.0"'),
  swap("/v1.3", "/v1.2"),
  swap('"namespace":"shop"', '"namespace":"other"'),
  swap('"apiGroup":"apps"', '"apiGroup":"example.com"'),
  swap('"verb":"update"', '"verb":"patch"'),
  swap('"requestObject":{', '"requestObject":{{'),
  (line) => json({ cluster: "other", log: line }),
  inResponse(/"kind":"\w+"/, '"kind":"PartialObjectMetadata"'),
  inResponse(/"kind":"\w+",/, ""),
  inResponse(/"generation":/, '"generation":1'),
  inResponse(/"image":"/, '"image":"é'),
  inResponse(/"observedGeneration":/, '"observedGeneration":1'),
  inResponse(/"controller":true/, '"controller":false'),
  inResponse(/pod-template-hash/g, "other-label"),
  inResponse(/"uid":/, '"deletionTimestamp":"2026-03-01T00:00:00Z","uid":'),
  inResponse(/"managedFields":\[/, '"managedFields":[,'),
  inResponse(/\},"requestReceived/, ',"status":{"observedGeneration":77}},"requestReceived'),
  inResponse(/\},"requestReceived/, ',"st\\u0061tus":{"observedGeneration":78}},"requestReceived'),
  inResponse(/,"spec":/, ', "spec" :'),
  swap(/"code":\d+/, '"code":403'),
  swap(/"resourceVersion":"\d+","subresource":"status"/, '"resourceVersion":"1"'),
  inResponse(/"replicas":/, '"replicas":1'),
  inResponse(/revision":"/, 'revision":"1'),
  inResponse(/"template":/, '"template":null,"other":'),
  inResponse(/"template":/, '"template":{},"template":'),
  inResponse(/"spec":\{/, '"spec":null,"other":{'),
  inResponse(/"conditions":/, '"updatedReplicas":9,"conditions":'),
  inResponse(/"phase":"\w+"/, '"phase":"Failed"'),
  inResponse(/"f:spec":\{/, '"f:spec":{"f:paused":{},'),
];

test("copies of an event that differ in any way, in any order, give the same observations abridged as whole", () => {
  const change = fc.constantFrom(...CHANGES);
  const copy = fc.record({ second: fc.nat(3), changes: fc.array(change, { maxLength: 1 }) });
  const copies = fc.array(copy, { minLength: 2, maxLength: 6 });
  fc.assert(
    fc.property(fc.constantFrom(...everyday), fc.array(change, { maxLength: 2 }), copies, (event, common, copies) => {
      const texts = copies.map(({ second, changes }, index) => {
        const line = json({ ...event, auditID: `id-${index}`, stageTimestamp: `2026-03-01T10:00:0${second}.000000Z` });
        return [...common, ...changes].reduce((text, each) => each(text), line);
      });
      expectSameAsParsed(texts);
    }),
    { seed: Number(process.env.SEED ?? 20260301), numRuns: 1000 * Number(process.env.RUNS ?? 1) },
  );
});

test("nothing changes what events share", () => {
  const frozen = (value) => {
    if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
    for (const child of Object.values(value)) frozen(child);
    return Object.freeze(value);
  };
  const context = { cluster: "lab", namespace: "shop", graceMs: 3000 };
  let updates = 0;
  for (const name of recordingNames) {
    const { events } = readLines(Buffer.from(lines(readRecording(name).map(json))), ABRIDGED);
    const observations = events.flatMap((event) => frozen(observer.observe(frozen(event))));
    for (const story of new Set(observations.map((each) => each.story))) {
      const own = observations.filter((each) => each.story === story);
      updates += deriveStory(own, context).updates.length;
    }
  }
  expect(updates).toBeGreaterThan(recordingNames.length);
});
