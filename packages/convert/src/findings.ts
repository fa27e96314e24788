import { describeLocation, groupBy, type SourceLocation, type ValuePath, type YamlDocument } from '@tenantry/model';

/** A definition of the other tool, as one cluster has it. */
export interface Origin {
  kind: string;
  name: string;
  document: YamlDocument;
}

export interface Finding {
  origin: Origin;
  at: SourceLocation;
  /** What differs, and what to do. */
  message: string;
}

export interface Tally {
  kind: string;
  definitions: number;
  needingEdits: number;
}

/** What the conversion has to say. */
export class Findings {
  /** What a person must settle. The Releases of their origins are written suspended. */
  readonly edits: Finding[] = [];
  /** Differences that need no edit. Equal messages are told once, so they name nothing. */
  readonly notes: Finding[] = [];
  readonly #origins: Origin[] = [];

  define(kind: string, name: string, document: YamlDocument): Origin {
    const origin = { kind, name, document };
    this.#origins.push(origin);
    return origin;
  }

  edit(origin: Origin, place: ValuePath | SourceLocation, message: string): void {
    this.edits.push(findingOf(origin, place, message));
  }

  note(origin: Origin, place: ValuePath | SourceLocation, message: string): void {
    this.notes.push(findingOf(origin, place, message));
  }

  editsOf(origin: Origin): Finding[] {
    return this.edits.filter((edit) => edit.origin === origin);
  }

  /** A definition counts once, however many clusters or namespaces use it, and needs an edit if it does in any. */
  tally(): Tally[] {
    const count = (origins: readonly Origin[], kind: string): number =>
      new Set(
        origins
          .filter((each) => each.kind === kind)
          .map(({ name, document }) => `${describeLocation(document.source)} ${name}`),
      ).size;
    const edited = this.edits.map(({ origin }) => origin);
    return [...groupBy(this.#origins, ({ kind }) => kind).keys()]
      .sort()
      .map((kind) => ({ kind, definitions: count(this.#origins, kind), needingEdits: count(edited, kind) }));
  }
}

function findingOf(origin: Origin, place: ValuePath | SourceLocation, message: string): Finding {
  return { origin, at: 'file' in place ? place : origin.document.locate(place), message };
}
