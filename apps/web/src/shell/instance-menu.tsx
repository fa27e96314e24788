import { type InstanceSummary, type Page, pageHash } from '@tenantry/api';
import { type ReactNode, useId } from 'react';
import { lookOfInstance } from '../clusters/looks.ts';
import { Icon } from '../parts/icon.tsx';
import { Status } from '../parts/status.tsx';

const ALL = 'All clusters';

/** Leads to the same page of another instance. */
export function InstanceMenu({ instances, page }: { instances: readonly InstanceSummary[]; page: Page }): ReactNode {
  const id = useId();
  return (
    <>
      <button type="button" className="button quiet instance-switch" popoverTarget={id} title="Switch cluster">
        <span className="clipped">{page.instance ?? ALL}</span>
        <Icon name="chevron" />
      </button>
      <nav
        id={id}
        className="card instance-menu"
        popover="auto"
        aria-label="Switch cluster"
        onClick={({ currentTarget }) => currentTarget.hidePopover()}
      >
        <a href={pageHash({ name: 'fleet' })}>{ALL}</a>
        {instances.map((instance) => (
          <a
            key={instance.name}
            href={pageHash({ ...page, instance: instance.name })}
            aria-current={instance.name === page.instance || undefined}
          >
            {instance.name}
            <Status look={lookOfInstance(instance)} />
          </a>
        ))}
      </nav>
    </>
  );
}
