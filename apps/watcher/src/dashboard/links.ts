import type * as api from '@tenantry/api';
import type { Forge } from '@tenantry/forge';
import type { Repository } from '@tenantry/git';
import { clip, type Diagnostic, isInSource, type SourceLocation } from '@tenantry/model';
import { outlasts } from '@tenantry/service';

const LONGEST_SUBJECT = 200;
const WAIT_FOR_COMMIT_MS = 1000;

export type ForgePages = Pick<Forge, 'commitUrl' | 'fileUrl'>;

interface Linked {
  repository: Pick<Repository, 'summaryOf'> | undefined;
  forge: ForgePages | undefined;
}

/** Turns commits and places into what the API tells of them. It does not ask the forge. */
export class Links {
  constructor(
    private readonly platform: Linked,
    /** A team's own repository, by its home. */
    private readonly ofTeam: (home: string) => Linked,
    private readonly tellsSubjects = true,
  ) {}

  /** For a team, as the subject of one of the platform's commits may be about any other. */
  withoutSubjects(): Links {
    return new Links(this.platform, this.ofTeam, false);
  }

  /** `directory` is that of a unit's team, which tells whose commit it is. */
  async revision(commit: string, directory?: string): Promise<api.Revision> {
    const { repository, forge } = isInSource(directory) ? this.ofTeam(directory) : this.platform;
    // An old commit may have to be fetched. A remote that is slow or down costs the subject, and not the page.
    const reading = Promise.resolve(repository?.summaryOf(commit)).catch(() => undefined);
    const summary = (await outlasts(reading, WAIT_FOR_COMMIT_MS)) ? undefined : await reading;
    if (!summary) return { commit };
    const [subject, author] = [clip(summary.subject, LONGEST_SUBJECT), clip(summary.author, LONGEST_SUBJECT)];
    // A commit can claim any time, even one that has no date.
    const time = Number.isNaN(summary.committedAt.getTime()) ? undefined : summary.committedAt.toISOString();
    const isTold = this.tellsSubjects || isInSource(directory);
    return { commit, ...(isTold && { subject, author }), time, url: forge?.commitUrl(commit) };
  }

  /** `commit` is of the repository that has the file. Without one there is no link. */
  place({ file, line }: SourceLocation, commit: string | undefined): api.Place {
    const [team = '', name = '', ...rest] = file.split('/');
    const [{ forge }, path] = isInSource(file)
      ? [this.ofTeam(`${team}/${name}`), rest.join('/')]
      : [this.platform, file];
    return { file, line, url: commit && forge?.fileUrl(commit, path, line) };
  }

  diagnostic(diagnostic: Diagnostic, commit: string | undefined): api.Diagnostic {
    const { severity, code, column, message } = diagnostic;
    return { severity, code, ...this.place(diagnostic, commit), column, message };
  }
}
