import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { toApiResponse, type ApiResponse } from '../api-response.ts';
import type { ClusterFiles } from './files.ts';

/** A string body is sent as it is, anything else as JSON. PATCH is a merge patch unless `contentType` says otherwise. */
export type ClusterRequest = (
  method: string,
  path: string,
  body?: unknown,
  contentType?: string,
) => Promise<ApiResponse>;

export function createRequest(server: string, { caFile, token }: ClusterFiles): ClusterRequest {
  return async (method, path, body, contentType) => {
    const payload = body === undefined ? '' : typeof body === 'string' ? body : JSON.stringify(body);
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': contentType ?? (method === 'PATCH' ? 'application/merge-patch+json' : 'application/json'),
      'content-length': Buffer.byteLength(payload),
    };
    const ca = await readFile(caFile);
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(server + path, { method, headers, ca }, resolve)
        .on('error', reject)
        .end(payload);
    });
    return toApiResponse(response.statusCode ?? 0, response.headers['content-type'], await text(response));
  };
}
