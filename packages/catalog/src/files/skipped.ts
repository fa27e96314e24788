import type { HiddenFile, HiddenUnits, Unit } from '@tenantry/model';
import type { ParsedFile } from './parse-file.ts';

/** The directories of other tools and instances that one read of a tree has met. */
export class SkippedDirectories {
  isEmpty = true;
  readonly #files = new Map<string, HiddenFile>();

  /** With `areRead`, discovery goes on into them, to learn what they hide. */
  constructor(readonly areRead: boolean) {}

  add(file: string, marker: string, { definitions }: ParsedFile): void {
    const objects = definitions.map(({ manifest: { object } }) => ({ kind: object.kind, name: object.metadata.name }));
    this.#files.set(file, { file, marker, objects });
  }

  /** Of the units of such a read, those that have a file from here. */
  partsOf(units: Iterable<Unit>): HiddenUnits {
    const parts = Array.from(units, ({ id, team, keywords }) => {
      const files = keywords.flatMap((file) => this.#files.get(file) ?? []);
      return [id, { team, files }] as const;
    });
    return new Map(parts.filter(([, { files }]) => files.length > 0));
  }
}
