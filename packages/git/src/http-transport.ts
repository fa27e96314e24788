import fs from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { digestOf, messageOf, UnreachableError, UsageError } from '@tenantry/model';
import git, { type HttpClient as GitHttp } from 'isomorphic-git';
import { DamagedCloneError, NotOfferedError, PushRefusedError, TooLargeError } from './errors.ts';
import { createHttpClient, type GitResponse, type HttpClient } from './http-client.ts';
import type { ObjectReader } from './object-reader.ts';
import { packEntry, savePack, scanPack } from './pack.ts';
import type { RemoteUrl } from './remote-url.ts';
import type { Download, Transport, TransportSettings } from './transport.ts';
import type { RepositoryOptions } from './types.ts';
import { endsWithFlush, type Features, featuresIn, offersVersion2, packIn, packRequest } from './upload-pack.ts';

const KNOWN_ERRORS = [UnreachableError, UsageError, NotOfferedError, TooLargeError, DamagedCloneError];
const VERSION_2 = { 'git-protocol': 'version=2' };
const NO_COMMIT = '0'.repeat(40);

export function createHttpTransport(
  remote: RemoteUrl,
  options: RepositoryOptions,
  settings: TransportSettings,
  objects: ObjectReader,
): Transport {
  const { address: url } = remote;
  const { gitdir } = settings;
  const send = createHttpClient(remote, options, settings);
  const http = asPlugin(send, url);
  const sendForRefs = greetingOnce(send);
  const httpForRefs = asPlugin(sendForRefs, url);
  let features: Features | undefined;

  async function download(request: Download): Promise<void> {
    const { maxBytes = settings.maxBytes, held } = request;
    const greeting = { url: `${url}/info/refs?service=git-upload-pack`, headers: VERSION_2 };
    const offered = (features ??= featuresIn((await sendForRefs(greeting)).body));
    const { body } = await send({
      url: `${url}/git-upload-pack`,
      headers: {
        'content-type': 'application/x-git-upload-pack-request',
        accept: 'application/x-git-upload-pack-result',
        ...(offered.version2 && VERSION_2),
      },
      body: packRequest(request, offered),
      maxBytes,
    });
    const pack = packIn(body);
    // With the bases of its deltas added, a pack needs no other.
    const bases = held.length > 0 || maxBytes ? await scanPack(pack, maxBytes) : [];
    const entries = [];
    for (const oid of bases) if (objects.has(oid)) entries.push(packEntry(await objects.object(oid)));
    await savePack(gitdir, entries, pack);
  }

  function fail(cause: unknown): never {
    if (KNOWN_ERRORS.some((known) => cause instanceof known)) throw cause;
    throw new UnreachableError(`cannot fetch from ${url}: ${messageOf(cause)}`, { cause });
  }

  return {
    async listRefs(prefix) {
      const refs = await git.listServerRefs({ http: httpForRefs, url, prefix, symrefs: prefix === 'HEAD' }).catch(fail);
      return refs.map(({ ref, oid, target }) => ({ name: ref, oid, target }));
    },

    async download(request) {
      try {
        await download(request);
      } catch (error) {
        if (!(error instanceof NotOfferedError || error instanceof TooLargeError)) features = undefined;
        fail(error);
      }
    },

    async checkPush() {
      await send({ url: `${url}/info/refs?service=git-receive-pack`, headers: {} });
    },

    async push({ ref, from = NO_COMMIT, to }) {
      const said: string[] = [];
      try {
        await git.push({
          fs,
          http,
          gitdir,
          url,
          // A push leaves a tracking ref, and those of branches "a" and "a/b" would collide under one remote.
          remote: digestOf(ref),
          ref: to,
          remoteRef: ref,
          onPrePush: ({ remoteRef }) => remoteRef.oid === from,
          onMessage: (text) => void said.push(text.trim()),
        });
      } catch (cause) {
        if (cause instanceof UnreachableError || cause instanceof UsageError) throw cause;
        if (cause instanceof git.Errors.UserCanceledError)
          throw new PushRefusedError('failed to update a moved branch');
        if (cause instanceof git.Errors.GitPushError) {
          const { error, refs } = cause.data.result;
          throw new PushRefusedError([...said, refs[ref]?.error, error].filter(Boolean).join(' ').slice(0, 500));
        }
        if (cause instanceof git.Errors.ParseError) throw new PushRefusedError('its answer was not understood');
        throw new DamagedCloneError(messageOf(cause), { cause });
      }
    },
  };
}

/** In version 2, the first answer of a listing only names the server's features. It holds until a listing fails. */
function greetingOnce(send: HttpClient): HttpClient {
  let greeting: GitResponse | undefined;
  return async (request) => {
    if (greeting && !request.body) return greeting;
    const response = await send(request).catch((error: unknown) => {
      greeting = undefined;
      throw error;
    });
    if (!endsWithFlush(response.body)) greeting = undefined;
    else if (!request.body && offersVersion2(response.body)) greeting = response;
    return response;
  };
}

function asPlugin(send: HttpClient, address: string): GitHttp {
  return {
    async request({ url, headers = {}, body }) {
      const response = await send({ url, headers, body: body && (await buffer(Readable.from(body))) });
      // Half a list of refs would read as a deleted branch.
      if (!endsWithFlush(response.body)) {
        throw new UnreachableError(`cannot reach ${address}: its answer broke off; check the server's log`);
      }
      return {
        url,
        statusCode: 200,
        statusMessage: 'OK',
        headers: { 'content-type': response.contentType },
        body: Readable.from([response.body])[Symbol.asyncIterator](),
      };
    },
  };
}
