import type * as api from '@tenantry/api';
import type { Forge } from '@tenantry/forge';
import type { Repository } from '@tenantry/git';
import { clip, type Diagnostic, type SourceLocation } from '@tenantry/model';
import { outlasts } from '@tenantry/service';

const LONGEST_SUBJECT = 200;
const WAIT_FOR_COMMIT_MS = 1000;

export type ForgePages = Pick<Forge, 'commitUrl' | 'fileUrl'>;

/** Turns commits and places into what the API tells of them. It does not ask the forge. */
export class Links {
  constructor(
    private readonly repository: Pick<Repository, 'summaryOf'>,
    private readonly forge: ForgePages | undefined,
  ) {}

  /** For a team, as a commit's subject may be about any other. */
  withoutSubjects(): Links {
    const summaryOf: Repository['summaryOf'] = async (commit) => {
      const summary = await this.repository.summaryOf(commit);
      return summary && { ...summary, subject: '', author: '' };
    };
    return new Links({ summaryOf }, this.forge);
  }

  async revision(commit: string): Promise<api.Revision> {
    // An old commit may have to be fetched. A remote that is slow or down costs the subject, and not the page.
    const reading = this.repository.summaryOf(commit).catch(() => undefined);
    const summary = (await outlasts(reading, WAIT_FOR_COMMIT_MS)) ? undefined : await reading;
    if (!summary) return { commit };
    const [subject, author] = [clip(summary.subject, LONGEST_SUBJECT), clip(summary.author, LONGEST_SUBJECT)];
    // A commit can claim any time, even one that has no date.
    const time = Number.isNaN(summary.committedAt.getTime()) ? undefined : summary.committedAt.toISOString();
    return { commit, subject: subject || undefined, author: author || undefined, time, url: this.forge?.commitUrl(commit) };
  }

  place({ file, line }: SourceLocation, commit: string): api.Place {
    return { file, line, url: this.forge?.fileUrl(commit, file, line) };
  }

  diagnostic(diagnostic: Diagnostic, commit: string): api.Diagnostic {
    const { severity, code, column, message } = diagnostic;
    return { severity, code, ...this.place(diagnostic, commit), column, message };
  }
}
