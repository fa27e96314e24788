import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import { ClustersPage } from '../clusters/clusters-page.tsx';
import { PullBody, PullHeader } from './pull-page.tsx';

const pull = { number: 1, title: 'Grow', author: 'ann', url: '', head: 'a', status: 'success', summary: '1 to update' };
const instance = (name, leader) => ({ name, leader, reachable: true, after: [], rollouts: [], problems: [] });
const drawn = (component, props) => renderToStaticMarkup(createElement(component, props));

test('a pull request does not pass for a cluster that was not heard from', () => {
  for (const [leader, label] of [
    ['self', '>Passes<'],
    ['none', '>Passes; 1 cluster unknown<'],
  ]) {
    const instances = [instance('eu', 'self'), instance('us', leader)];
    const data = { instances, revisions: [], pulls: [pull], problems: [] };
    expect(drawn(ClustersPage, { resource: { data } })).toContain(label);
    expect(drawn(PullHeader, { number: 1, pull, instances })).toContain(label);
  }
});

test.each([
  ['pending', 'Could not be asked: no answer'],
  ['failure', 'Tenantry will try again: no answer'],
])('a preview that outlasts its status (%s) is shown as the last one, below the reason', (status, summary) => {
  const preview = { base: 'b', headline: 'Merging changes no objects', conflicts: [], diagnostics: [], units: [] };
  const page = drawn(PullBody, { resource: { data: { ...pull, status, summary, preview } } });
  expect(page).toMatch(new RegExp(`${summary}.*Below is its last preview.*Merging changes no objects`));
});
