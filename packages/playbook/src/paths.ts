import { posix } from 'node:path';

/** A path from the repository's root, which is `.`. Undefined if it is absolute or leads outside. */
export function resolve(directory: string, ...steps: string[]): string | undefined {
  const start = steps.findLastIndex((step) => step.startsWith(ROOT));
  const parts = start < 0 ? [directory, ...steps] : ['.', ...steps.slice(start)];
  if (parts.some((part) => /^[/~]/.test(part))) return undefined;
  const path = posix.join(...parts.map((part) => part.replace(ROOT, './'))).replace(/\/$/, '');
  return path === '..' || path.startsWith('../') ? undefined : path;
}

/** Marks a path as starting at the repository's root. No real path holds this character. */
const ROOT = '\0';

/** Fills in `playbook_dir` and `role_path`, the two variables that are known before a run. */
export function withKnownDirectories(name: string, playbookDirectory: string, role?: string): string {
  return name.replace(/^\{\{\s*(playbook_dir|role_path)\s*\}\}/, (written, variable) => {
    const directory = variable === 'playbook_dir' ? playbookDirectory : role;
    return directory === undefined ? written : ROOT + directory;
  });
}

export function fromRoot(path: string): string {
  return ROOT + path;
}

export function forDisplay(name: string): string {
  return name.replace(ROOT, '');
}

/** Such as `acme.site.deploy`. */
export function isCollectionName(name: string): boolean {
  return /^\w+(?:\.\w+){2,}$/.test(name) && !/^\w+\.\w+\.ya?ml$/.test(name);
}
