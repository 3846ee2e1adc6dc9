import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import * as z from "zod";

// Slack's published limits, stated apart from the code that must keep to them.
const plain = (most: number) =>
  z.strictObject({ type: z.literal("plain_text"), text: z.string().min(1).max(most), emoji: z.boolean().optional() });
const anyText = (most: number) =>
  z.union([
    plain(most),
    z.strictObject({ type: z.literal("mrkdwn"), text: z.string().min(1).max(most), verbatim: z.boolean().optional() }),
  ]);
const block_id = z.string().max(255).optional();

export const blocksSchema = z
  .array(
    z.discriminatedUnion("type", [
      z.strictObject({ type: z.literal("header"), block_id, text: plain(150) }),
      z.strictObject({
        type: z.literal("section"),
        block_id,
        text: anyText(3000),
        fields: z.array(anyText(2000)).max(10).optional(),
      }),
      z.strictObject({ type: z.literal("context"), block_id, elements: z.array(anyText(3000)).min(1).max(10) }),
    ]),
  )
  .min(1)
  .max(50);

const payloadSchema = z.object({ text: z.string().min(1).max(40_000), blocks: z.array(z.unknown()).optional() });

export const WEBHOOK_SECRET = "T000/B000/notARealSecret";

type Answer = { status: number; body?: string; headers?: Record<string, string> } | "hang up";

/** Incoming webhooks on loopback: one message a second for each, Block Kit's limits, and errors on demand. */
export async function fakeSlack(now: () => number = Date.now) {
  const accepted: { channel: string; at: number; text: string; blocks?: unknown[]; body: string }[] = [];
  /** What it refused of its own accord. A well-behaved client leaves this empty. */
  const violations: string[] = [];
  const requests: { channel: string; at: number }[] = [];
  /** Answers for the next requests, and for every request to a channel. */
  const next: Answer[] = [];
  const broken = new Map<string, Answer>();
  const notBefore = new Map<string, number>();

  function judge(channel: string, type: string | undefined, body: string): Answer {
    const refuse = (status: number, word: string, headers = {}) => {
      violations.push(word);
      return { status, body: word, headers };
    };
    if (now() < (notBefore.get(channel) ?? 0)) return refuse(429, "rate_limited", { "retry-after": "1" });
    notBefore.set(channel, now() + 1000);
    const scripted = broken.get(channel) ?? next.shift();
    if (scripted) {
      const wait = scripted === "hang up" ? undefined : scripted.headers?.["retry-after"];
      if (wait) notBefore.set(channel, now() + Number(wait) * 1000);
      return scripted;
    }
    const payload = payloadSchema.safeParse(type === "application/json" ? JSON.parse(body) : undefined);
    if (!payload.success) return refuse(400, "invalid_payload");
    if (!blocksSchema.optional().safeParse(payload.data.blocks).success) return refuse(400, "invalid_blocks");
    accepted.push({ channel, at: now(), ...payload.data, body });
    return { status: 200, body: "ok" };
  }

  const server = createServer(async (request, response) => {
    const body = await text(request);
    const [, channel] = request.url?.split(`/services/${WEBHOOK_SECRET}/`) ?? [];
    requests.push({ channel: channel ?? "", at: now() });
    const answer = channel
      ? judge(channel, request.headers["content-type"], body)
      : { status: 404, body: "no_service" };
    if (answer === "hang up") request.socket.destroy();
    else response.writeHead(answer.status, answer.headers).end(answer.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    accepted,
    violations,
    requests,
    next,
    broken,
    url: (channel = "main") => `http://127.0.0.1:${port}/services/${WEBHOOK_SECRET}/${channel}`,
    close: () => server.close().closeAllConnections(),
  };
}
