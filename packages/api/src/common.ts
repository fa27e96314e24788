// These types are a promise to other programs, so they repeat the model's where they could have shared them.
// Times are in ISO 8601. Texts and links' labels come from users: show them as text, never as markup.

export type UnitState = 'Ready' | 'Progressing' | 'Waiting' | 'Blocked' | 'Failed' | 'Retiring';

/** What an id starts with. */
export type UnitType = 'tenant' | 'release' | 'manifests' | 'play' | 'watch' | 'source';

export interface Revision {
  commit: string;
  /** All but `commit` are absent for one that the watcher's clone lacks. A team is not told the platform's subjects. */
  subject?: string;
  author?: string;
  time?: string;
  /** On the forge, if there is one. So is every other `url`. */
  url?: string;
}

export interface Place {
  /** From the repository's root. */
  file: string;
  /** From 1. */
  line: number;
  url?: string;
}

/** Lines of a file. Values that could be secret are `***`, and comments are left out. */
export interface Excerpt {
  firstLine: number;
  lines: string[];
}

export interface Diagnostic extends Place {
  severity: 'error' | 'warning';
  code: string;
  column: number;
  message: string;
  /** The line and its neighbours, on a unit's page and where they can be shown safely. */
  excerpt?: Excerpt;
}

export interface ObjectRef {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

/** The body of every answer with a status of 400 or more. */
export interface ApiError {
  error:
    /** 400 */
    | 'bad-request'
    /** 401: ask for the token, and post it to `API_PATHS.session`. */
    | 'sign-in'
    /** 403: no token would help. Access is not set up, the proxy was bypassed, or no group has a tenant. */
    | 'forbidden'
    /** 404: no such unit or route, a closed pull request whose diff is gone, or what is another team's. */
    | 'not-found'
    /** 429: too many event streams. */
    | 'busy'
    /** 500 */
    | 'internal'
    /** 503: another watcher leads. */
    | 'standby'
    /** 503: it is starting or stopping, or cannot reach what it needs. Try again. */
    | 'unavailable';
  /** The cause and what to do, for people. */
  message: string;
}
