import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import GithubSlugger from 'github-slugger';
import { toString } from 'mdast-util-to-string';
import { CHECKOUT, readPage } from './checkout.ts';
import { type Page, placeOf } from './page.ts';

interface Link {
  at: string;
  /** From the root of the checkout. */
  path: string;
  anchor: string | undefined;
}

/** A title, and up to this many paragraphs, may come before a page's first example. */
const OPENING_PARAGRAPHS = 2;

/** The links that stay within the checkout. */
export function linksOf(page: Page): Link[] {
  return page.nodes.flatMap((node) => {
    const inHtml = node.type === 'html' ? [...node.value.matchAll(/(?:src|srcset|href)="([^"]+)"/g)] : [];
    const urls = 'url' in node ? [node.url] : inHtml.map(([, url = '']) => url);
    return urls
      .filter((url) => !URL.canParse(url))
      .map((url) => {
        const [target, anchor] = url.split('#');
        const path = target ? posix.join(posix.dirname(page.path), target) : page.path;
        return { at: placeOf(page.path, node), path, anchor };
      });
  });
}

export function linkProblems(page: Page, others: readonly Page[]): string[] {
  return linksOf(page).flatMap(({ at, path, anchor }) => {
    const known = [page, ...others].find((each) => each.path === path);
    if (!known && !existsSync(join(CHECKOUT, path))) return `${at}: there is no ${path}`;
    if (anchor === undefined || anchorsOf(known ?? readPage(path)).includes(anchor)) return [];
    return `${at}: ${path} has no heading #${anchor}`;
  });
}

export function openingProblems({ path, nodes: [root] }: Page): string[] {
  const [title, ...rest] = root?.type === 'root' ? root.children : [];
  const first = rest.slice(0, OPENING_PARAGRAPHS + 1).find(({ type }) => type !== 'paragraph');
  return title?.type === 'heading' && first?.type === 'code' ? [] : [`${path}: open with a title and an example`];
}

function anchorsOf({ nodes }: Page): string[] {
  const slugger = new GithubSlugger();
  return nodes.filter(({ type }) => type === 'heading').map((heading) => slugger.slug(toString(heading)));
}
