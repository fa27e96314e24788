/** Tests and the demo know the shape of what they asked for. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type ApiBody = any;

export interface ApiResponse {
  readonly status: number;
  /** The parsed answer, if it is JSON. Integers beyond 2^53 are exact only in `text`. */
  readonly body: ApiBody;
  readonly text: string;
}

export function toApiResponse(status: number, contentType: string | null | undefined, text: string): ApiResponse {
  const body: unknown = text !== '' && contentType?.includes('json') ? JSON.parse(text) : undefined;
  return { status, body, text };
}

export function successfulBody({ status, body, text }: ApiResponse, activity: string): unknown {
  if (status >= 300) throw new Error(`${activity}: HTTP ${status}: ${text}`);
  return body;
}
