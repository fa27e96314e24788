import fs from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { digestOf, messageOf, UnreachableError, UsageError } from '@tenantry/model';
import git, { type HttpClient as GitHttp } from 'isomorphic-git';
import { DamagedCloneError, NotOfferedError, PushRefusedError } from './errors.ts';
import { createHttpClient, type GitResponse, type HttpClient } from './http-client.ts';
import type { RemoteUrl } from './remote-url.ts';
import type { Transport, TransportSettings } from './transport.ts';
import type { RepositoryOptions } from './types.ts';
import { endsWithFlush, offersVersion2, packIn, packRequest } from './upload-pack.ts';

const NO_COMMIT = '0'.repeat(40);

export function createHttpTransport(
  remote: RemoteUrl,
  options: RepositoryOptions,
  settings: TransportSettings,
): Transport {
  const { address: url } = remote;
  const { gitdir } = settings;
  const send = createHttpClient(remote, options, settings);
  const http = asPlugin(send, url);
  const httpForRefs = asPlugin(greetingOnce(send), url);

  function fail(cause: unknown): never {
    if ([UnreachableError, UsageError, NotOfferedError].some((known) => cause instanceof known)) throw cause;
    throw new UnreachableError(`cannot fetch from ${url}: ${messageOf(cause)}`, { cause });
  }

  return {
    async listRefs(prefix) {
      const refs = await git.listServerRefs({ http: httpForRefs, url, prefix, symrefs: prefix === 'HEAD' }).catch(fail);
      return refs.map(({ ref, oid, target }) => ({ name: ref, oid, target }));
    },

    async download(wanted, held) {
      const oids = wanted.map(({ oid }) => oid);
      await send({
        url: `${url}/git-upload-pack`,
        headers: {
          'content-type': 'application/x-git-upload-pack-request',
          accept: 'application/x-git-upload-pack-result',
        },
        body: packRequest(oids, held),
      })
        .then(({ body }) => savePack(gitdir, packIn(body)))
        .catch(fail);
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

/** Readers find a pack by its index, so the index appears last. */
async function savePack(gitdir: string, { pack, checksum }: ReturnType<typeof packIn>): Promise<void> {
  const dir = join(gitdir, 'objects', 'incoming');
  await rm(dir, { recursive: true, force: true });
  await mkdir(dir);
  await writeFile(join(dir, 'new.pack'), pack);
  await git.indexPack({ fs, dir, gitdir, filepath: 'new.pack' });
  for (const extension of ['pack', 'idx']) {
    await rename(join(dir, `new.${extension}`), join(gitdir, 'objects/pack', `pack-${checksum}.${extension}`));
  }
}
