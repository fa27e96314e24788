export type Page = { name: 'fleet' } | { name: 'unit'; id: string } | { name: 'pull'; number: number };

/** In the dashboard, a page's address is its hash alone, such as `#/units/tenant/payments`. */
export function pageHash(page: Page): string {
  switch (page.name) {
    case 'fleet':
      return '#/';
    case 'unit':
      return `#/units/${escaped(page.id)}`;
    case 'pull':
      return `#/pulls/${page.number}`;
  }
}

/** For links from outside. `publicUrl` is the value of `--public-url`. */
export function pageUrl(publicUrl: string, page: Page): string {
  return `${publicUrl.replace(/\/$/, '')}/${pageHash(page)}`;
}

/** Undefined for a hash that names no page. What follows a `?` is the page's own, such as a filter. */
export function pageAt(hash: string): Page | undefined {
  const [path = ''] = hash.replace(/^#?\/?/, '').split('?');
  if (path === '') return { name: 'fleet' };
  if (/^pulls\/[1-9]\d{0,14}$/.test(path)) return { name: 'pull', number: Number(path.slice('pulls/'.length)) };
  if (!/^units\/./.test(path)) return undefined;
  try {
    return { name: 'unit', id: decodeURIComponent(path.slice('units/'.length)) };
  } catch {
    return undefined;
  }
}

/** Slashes stay, to be read. What would end a link in Markdown or a chat message does not, as in `manifests/.`. */
function escaped(id: string): string {
  return encodeURIComponent(id)
    .replaceAll('%2F', '/')
    .replace(/[!'()*~]|[._]$/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
}
