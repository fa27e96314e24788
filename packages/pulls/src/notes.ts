import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Comment } from '@tenantry/forge';
import type { CommandName } from '@tenantry/review';
import * as z from 'zod';

const LARGEST_NOTE = 4 * 1024 * 1024;

/** All that we remember of a pull request is hidden in our own comments, on the line after the marker. */
const Note = z.object({
  /** The head that a preview is of, and the last comment there was when we first saw it. */
  head: z.string().optional(),
  after: z.number().optional(),
  /** Of what a preview or a result was made from. */
  digest: z.string().optional(),
  /** What came of a result's rollback, as Markdown. */
  rollback: z.string().optional(),
  /** The units whose removal a reply confirms, by instance. */
  confirmed: z.array(z.tuple([z.string(), z.array(z.string()).readonly()])).optional(),
  /** The same, as replies for one instance have stored it. */
  units: z.array(z.string()).optional(),
});
export type Note = z.infer<typeof Note>;

/** Units by instance. */
export type Confirmed = ReadonlyMap<string, readonly string[]>;

export const MARKER_START = '<!-- tenantry:';
const MARKER = /^<!-- tenantry:([^:\s]+):(\S+) -->/;

export type Topic = 'preview' | 'result' | 'superseded' | `reply:${number}:${CommandName}`;

export function replyTopic({ commentId, command }: { commentId: number; command: CommandName }): Topic {
  return `reply:${commentId}:${command}`;
}

/** The hidden start of a comment. It names the instances that the comment speaks for. */
export function headerOf(instances: readonly string[], topic: Topic, note?: Note): string {
  const hidden = note ? `<!-- note:${deflateRawSync(JSON.stringify(note)).toString('base64')} -->\n` : '';
  return `${MARKER_START}${instances.join()}:${topic} -->\n${hidden}\n`;
}

/** What a comment of ours shows. */
export function textIn({ body }: Comment): string {
  return body.replace(/^(?:<!--.*-->\r?\n){1,2}\s*/, '');
}

/**
 * Those that speak for any of the instances, so that one can move between a service of its own and a shared one.
 * Anyone can paste a marker, so the account counts too.
 */
export function findOurs(comments: readonly Comment[], instances: readonly string[], topic?: Topic): Comment[] {
  return comments.filter((comment) => {
    const isOnTopic = comment.own && (topic === undefined || MARKER.exec(comment.body)?.[2] === topic);
    return isOnTopic && instancesIn(comment).some((name) => instances.includes(name));
  });
}

function instancesIn({ body }: Comment): string[] {
  return MARKER.exec(body)?.[1]?.split(',') ?? [];
}

export function confirmedIn(reply: Comment): Confirmed {
  const { confirmed, units = [] } = noteIn(reply);
  return new Map(confirmed ?? instancesIn(reply).map((name) => [name, units]));
}

export function noteIn(comment: Comment | undefined): Note {
  const encoded = /^.*\r?\n<!-- note:([\w+/=]+) -->/.exec(comment?.body ?? '')?.[1];
  if (encoded === undefined) return {};
  try {
    const text = inflateRawSync(Buffer.from(encoded, 'base64'), { maxOutputLength: LARGEST_NOTE }).toString();
    return Note.parse(JSON.parse(text));
  } catch {
    // Someone has edited it.
    return {};
  }
}
