import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import { PullBody } from './pull-page.tsx';

const pull = { number: 1, title: 'Grow', author: 'ann', url: '', head: 'a', status: 'success', summary: '1 to update' };
const drawn = (component, props) => renderToStaticMarkup(createElement(component, props));

test.each([
  ['pending', 'Could not be asked: no answer'],
  ['failure', 'Tenantry will try again: no answer'],
])('a preview that outlasts its status (%s) is shown as the last one, below the reason', (status, summary) => {
  const preview = { base: 'b', headline: 'Merging changes no objects', conflicts: [], diagnostics: [], units: [] };
  const page = drawn(PullBody, { resource: { data: { ...pull, status, summary, preview } } });
  expect(page).toMatch(new RegExp(`${summary}.*Below is its last preview.*Merging changes no objects`));
});
