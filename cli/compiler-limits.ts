import { availableParallelism } from "node:os";
import { setFlagsFromString } from "node:v8";

/** These only steer what is inlined, which is safe to change in a running process. The collector's flags are not. */
const LESS_INLINING = [
  "--max-inlined-bytecode-size=27",
  "--max-inlined-bytecode-size-cumulative=60",
  "--no-turbo-inline-array-builtins",
];

/** With no core to spare, V8's optimizing compiler takes a fifth of the time from the threads that read a log. */
export function limitCompiler(): void {
  if (availableParallelism() <= 2) for (const flag of LESS_INLINING) setFlagsFromString(flag);
}
