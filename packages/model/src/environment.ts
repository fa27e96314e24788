/** The variables of a process. Packages are handed them, so that a test can give its own. */
export type Environment = Readonly<Record<string, string | undefined>>;
