export type ForgeCredentials = { token: string } | { appId: string; privateKey: string };

export interface ForgeConnection {
  /** The API's root without a final slash, such as `https://gitlab.com/api/v4`. */
  apiUrl: string;
  /** The repository's page. */
  webUrl: string;
  /** `owner/name`, or a GitLab path. */
  repository: string;
  /** Made by `createPoliteFetch`, so clients need no retries of their own. */
  fetch: typeof fetch;
  credentials: ForgeCredentials;
}
