import type * as api from '@tenantry/api';
import type { Forge } from '@tenantry/forge';
import type { Repository } from '@tenantry/git';
import { clip, type Diagnostic, isInSource, memoized, type SourceLocation, type Tree } from '@tenantry/model';
import type { Snapshot } from '@tenantry/pipeline';
import { outlasts } from '@tenantry/service';

const LONGEST_SUBJECT = 200;
const WAIT_FOR_COMMIT_MS = 1000;

export type ForgePages = Pick<Forge, 'commitUrl' | 'fileUrl'>;

interface Linked {
  repository: Pick<Repository, 'summaryOf'> | undefined;
  forge: ForgePages | undefined;
}

/** Its `Source` may have gone, or be yet to come. The platform's own directories can have such names too. */
export function isHomeOfSource(path: string, snapshot: Snapshot | undefined): boolean {
  if (!isInSource(path)) return false;
  if (!snapshot || snapshot.catalog.sources.has(path)) return true;
  return !pathsLikeHomesIn(snapshot.tree).has(path);
}

const pathsLikeHomesIn = memoized(
  ({ files }: Tree) => new Set([...files.keys()].flatMap((file) => file.match(/(?<=^|\/)@[^/]*\/[^/]+/g) ?? [])),
);

/** Turns commits and places into what the API tells of them. It does not ask the forge. */
export class Links {
  constructor(
    private readonly platform: Linked,
    /** A team's own repository, by its home. Undefined for a directory of the platform. */
    private readonly ofTeam: (home: string) => Linked | undefined,
    private readonly tellsSubjects = true,
  ) {}

  /** For a team, as the subject of one of the platform's commits may be about any other. */
  withoutSubjects(): Links {
    return new Links(this.platform, this.ofTeam, false);
  }

  isOfPlatform(file: string): boolean {
    return this.ofTeam(file.split('/', 2).join('/')) === undefined;
  }

  /** `directory` is that of a unit's team, which tells whose commit it is. */
  async revision(commit: string, directory?: string): Promise<api.Revision> {
    const ofTeam = directory === undefined ? undefined : this.ofTeam(directory);
    const { repository, forge } = ofTeam ?? this.platform;
    // An old commit may have to be fetched. A remote that is slow or down costs the subject, and not the page.
    const reading = Promise.resolve(repository?.summaryOf(commit)).catch(() => undefined);
    const summary = (await outlasts(reading, WAIT_FOR_COMMIT_MS)) ? undefined : await reading;
    if (!summary) return { commit };
    const [subject, author] = [clip(summary.subject, LONGEST_SUBJECT), clip(summary.author, LONGEST_SUBJECT)];
    // A commit can claim any time, even one that has no date.
    const time = Number.isNaN(summary.committedAt.getTime()) ? undefined : summary.committedAt.toISOString();
    const isTold = this.tellsSubjects || ofTeam !== undefined;
    return { commit, ...(isTold && { subject, author }), time, url: forge?.commitUrl(commit) };
  }

  /** `commit` is of the repository that has the file. Without one there is no link. */
  place({ file, line }: SourceLocation, commit: string | undefined): api.Place {
    const [team = '', name = '', ...rest] = file.split('/');
    const ofTeam = this.ofTeam(`${team}/${name}`);
    const [{ forge }, path] = ofTeam ? [ofTeam, rest.join('/')] : [this.platform, file];
    return { file, line, url: commit && forge?.fileUrl(commit, path, line) };
  }

  diagnostic(diagnostic: Diagnostic, commit: string | undefined): api.Diagnostic {
    const { severity, code, column, message } = diagnostic;
    return { severity, code, ...this.place(diagnostic, commit), column, message };
  }
}
