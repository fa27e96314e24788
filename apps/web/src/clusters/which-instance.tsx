import { type InstanceSummary, type Page, pageHash } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Card } from '../parts/card.tsx';
import { PageHeader } from '../parts/page-header.tsx';
import { UnitName } from '../parts/unit-name.tsx';

/** For a link to a unit from before the service had several instances. */
export function WhichInstance({
  page,
  instances,
}: {
  page: Page & { name: 'unit' };
  instances: readonly InstanceSummary[];
}): ReactNode {
  return (
    <>
      <PageHeader
        title={page.id}
        heading={<UnitName id={page.id} />}
        back={{ label: 'Fleet', hash: pageHash({ name: 'fleet' }) }}
      />
      <Card title="In which cluster?">
        <ul className="rows">
          {instances.map(({ name }) => (
            <li key={name}>
              <a href={pageHash({ ...page, instance: name })}>{name}</a>
            </li>
          ))}
        </ul>
      </Card>
    </>
  );
}
