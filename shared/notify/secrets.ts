import { UserError } from "../errors.ts";
import type { ReadSecret } from "./webhook.ts";

/** Loads the AWS SDK only when a route names a secret. An ARN may lie in any region. */
export function secretReader(): ReadSecret {
  return async (id) => {
    const { GetSecretValueCommand, SecretsManagerClient } = await import("@aws-sdk/client-secrets-manager");
    const region = /^arn:[\w-]+:secretsmanager:([a-z\d-]+):/.exec(id)?.[1];
    const client = new SecretsManagerClient({ region });
    try {
      // The SDK's own error for this has neither a name nor a code, which is all that `post` would quote.
      await client.config.region().catch(() => {
        throw new UserError("no AWS region is set; set AWS_REGION or AWS_PROFILE");
      });
      const command = new GetSecretValueCommand({ SecretId: id });
      return (await client.send(command, { abortSignal: AbortSignal.timeout(5000) })).SecretString ?? "";
    } finally {
      client.destroy();
    }
  };
}
