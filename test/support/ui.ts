import { spawn } from "node:child_process";
import { once } from "node:events";
import { BIN } from "./cli.ts";

/** Runs `rollcall ui` on a free port. `stop` gives its exit code. */
export async function startUi(args: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [BIN, "ui", ...args, "--port", "0"], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const [line] = await Promise.race([once(child.stdout, "data"), exited]);
  const stop = async () => {
    child.kill("SIGINT");
    return (await exited)[0];
  };
  return { url: new URL(/http:\S+/.exec(String(line))?.[0] ?? ""), stop };
}
