import { dig, isObject, type Json } from "../json.ts";

export const ARGO_GROUP = "argoproj.io";

/** The workloads that are known by name alone, which is all that a log without bodies gives. */
const WORKLOADS = [
  { kind: "Deployment", resource: "deployments", groups: ["apps", "extensions"] },
  { kind: "StatefulSet", resource: "statefulsets", groups: ["apps"] },
  { kind: "DaemonSet", resource: "daemonsets", groups: ["apps", "extensions"] },
  { kind: "ReplicaSet", resource: "replicasets", groups: ["apps", "extensions"] },
  { kind: "CronJob", resource: "cronjobs", groups: ["batch"] },
  { kind: "Job", resource: "jobs", groups: ["batch"] },
  { kind: "Rollout", resource: "rollouts", groups: [ARGO_GROUP] },
] as const;

export type WorkloadKind = (typeof WORKLOADS)[number]["kind"];

const BY_RESOURCE = new Map<string, { kind: WorkloadKind; groups: readonly string[] }>(
  WORKLOADS.map((each) => [each.resource, each]),
);

/** Resources that `extensions` served beside their own group: one object under two names. */
const HOME_GROUPS = new Map([
  ["deployments", "apps"],
  ["daemonsets", "apps"],
  ["replicasets", "apps"],
  ["ingresses", "networking.k8s.io"],
  ["networkpolicies", "networking.k8s.io"],
  ["podsecuritypolicies", "policy"],
]);

interface Resource {
  group: string;
  resource: string;
}

export function workloadKind({ group, resource }: Resource): WorkloadKind | undefined {
  const workload = BY_RESOURCE.get(resource);
  return workload?.groups.includes(group) ? workload.kind : undefined;
}

export function resourceOfKind(group: string, kind: string): Resource {
  return { group, resource: WORKLOADS.find((each) => each.kind === kind)?.resource ?? `${kind.toLowerCase()}s` };
}

/** Equal for two names of one stored resource. */
export function storageKey({ group, resource }: Resource): string {
  return `${group === "extensions" ? (HOME_GROUPS.get(resource) ?? group) : group}/${resource}`;
}

/** The API server defaults and re-spells these; a custom resource is stored as it was sent. */
export function isBuiltIn(group: string): boolean {
  return !group.includes(".");
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";
}

/** Whether a pod template, `{spec: {containers: [...]}}`, stands somewhere under an object's spec. */
export function hasPodTemplate(spec: Json | undefined, depth = 6): boolean {
  if (depth === 0 || typeof spec !== "object" || spec === null) return false;
  return Object.values(spec).some(
    (child) => (isObject(child) && Array.isArray(dig(child, "spec", "containers"))) || hasPodTemplate(child, depth - 1),
  );
}
