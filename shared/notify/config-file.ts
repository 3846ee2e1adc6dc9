import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { UserError } from "../errors.ts";
import { readYamlFile } from "../yaml-file.ts";
import { type SlackConfig, slackConfigSchema } from "./config.ts";

const fileSchema = z.object({ slack: slackConfigSchema.optional() }, "must be a mapping with a slack: section");

/** Reads the `slack` section of the configuration file, if it has one. Other sections belong to the stack. */
export async function loadSlackConfig(file: string): Promise<SlackConfig | undefined> {
  return readYamlFile(file, (content) => {
    const parsed = fileSchema.safeParse(content);
    if (parsed.success) return parsed.data.slack;
    const faults = parsed.error.issues.map(({ path, message }) => `  ${toDotPath(path) || "the file"}: ${message}`);
    throw new UserError([`${file} is not a valid configuration:`, ...faults].join("\n"));
  });
}
