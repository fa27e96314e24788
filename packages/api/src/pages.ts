import type { PullKey } from './pull.ts';

/** A service of one instance needs no `instance`. With several, a fleet without one is all of them. */
export type Page = { instance?: string } & (
  { name: 'fleet' } | { name: 'unit'; id: string } | ({ name: 'pull' } & PullKey)
);

/** In the dashboard, a page's address is its hash alone, such as `#/instances/prod/units/tenant/payments`. */
export function pageHash(page: Page): string {
  const root = page.instance === undefined ? '#/' : `#/instances/${escaped(page.instance)}/`;
  switch (page.name) {
    case 'fleet':
      return root;
    case 'unit':
      return `${root}units/${escaped(page.id)}`;
    case 'pull':
      return `${root}${page.repository === undefined ? '' : `repositories/${escaped(page.repository)}/`}pulls/${page.number}`;
  }
}

/** For links from outside. `publicUrl` is the value of `--public-url`. */
export function pageUrl(publicUrl: string, page: Page): string {
  return `${publicUrl.replace(/\/$/, '')}/${pageHash(page)}`;
}

/** Undefined for a hash that names no page. What follows a `?` is the page's own, such as a filter. */
export function pageAt(hash: string): Page | undefined {
  const [whole = ''] = hash.replace(/^#?\/?/, '').split('?');
  const [root = '', instance] = /^instances\/([^/]+)\/?/.exec(whole) ?? [];
  try {
    const page = pageBelow(whole.slice(root.length));
    return page && instance !== undefined ? { ...page, instance: decodeURIComponent(instance) } : page;
  } catch {
    // It is not validly escaped.
    return undefined;
  }
}

function pageBelow(path: string): Page | undefined {
  if (path === '') return { name: 'fleet' };
  const [, repository, number] = /^(?:repositories\/(.+)\/)?pulls\/([1-9]\d{0,14})$/.exec(path) ?? [];
  if (number) return { name: 'pull', number: Number(number), repository: repository && decodeURIComponent(repository) };
  return /^units\/./.test(path) ? { name: 'unit', id: decodeURIComponent(path.slice('units/'.length)) } : undefined;
}

/** Slashes stay, to be read. What would end a link in Markdown or a chat message does not, as in `manifests/.`. */
function escaped(id: string): string {
  return encodeURIComponent(id)
    .replaceAll('%2F', '/')
    .replace(/[!'()*~]|[._]$/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
}
