import { type PullDetail, type PullKey, pullPath, type PullPreview } from '@tenantry/api';
import type { ReactNode } from 'react';
import { type Resource, useResource } from '../data/use-resource.ts';
import { Callout } from '../parts/callout.tsx';
import { Diagnostics } from '../parts/diagnostics.tsx';
import { Icon } from '../parts/icon.tsx';
import { ForgeLink, shortCommit } from '../parts/links.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { Notice } from '../parts/notice.tsx';
import { type Back, PageHeader } from '../parts/page-header.tsx';
import { type Look, Status } from '../parts/status.tsx';
import { Ago } from '../parts/time.tsx';
import { Deletions } from './deletions.tsx';
import { lookOf, PULL_LOOKS } from './looks.ts';
import { Plan } from './plan.tsx';
import { UnitDiffs } from './unit-diffs.tsx';
import './pull.css';

export function PullPage({ pullKey: { number, repository }, back }: { pullKey: PullKey; back: Back }): ReactNode {
  const resource = useResource<PullDetail>(pullPath(number, repository));
  return (
    <>
      <PullHeader number={number} pull={resource.data} look={resource.data && lookOf(resource.data)} back={back} />
      <PullBody resource={resource} />
    </>
  );
}

export function PullHeader({
  number,
  pull,
  look,
  back,
}: {
  number: number;
  pull: PullDetail | undefined;
  look: Look | undefined;
  back: Back;
}): ReactNode {
  const name = pull?.title ?? 'Pull request';
  const heading = (
    <>
      {name} <span className="pull-number">#{number}</span>
    </>
  );
  const badges = look && <Status look={look} pill />;
  return (
    <PageHeader title={`${name} #${number}`} heading={heading} badges={badges} back={back}>
      {pull && <Facts pull={pull} />}
    </PageHeader>
  );
}

export function PullBody({ resource }: { resource: Resource<PullDetail> }): ReactNode {
  return (
    <>
      {resource.data && <Standing pull={resource.data} />}
      <Loaded resource={resource}>
        {({ preview, status, summary }) =>
          preview ? (
            <Preview preview={preview} />
          ) : (
            <div className="card">
              <Notice icon={PULL_LOOKS[status].icon} title="No preview to show">
                {summary}
              </Notice>
            </div>
          )
        }
      </Loaded>
    </>
  );
}

/** A preview stays after the end, and while the next cannot be made. */
function Standing({ pull }: { pull: PullDetail }): ReactNode {
  const { closed, result, status, summary, preview } = pull;
  if (!closed && (!preview || status === 'success')) return null;
  const title = closed ? (result?.summary ?? 'Nothing of this pull request is applied') : summary;
  const { tone, icon } = lookOf(pull);
  return (
    <Callout tone={tone} icon={icon} title={title}>
      <p>Below is its last preview.</p>
    </Callout>
  );
}

function Facts({ pull }: { pull: PullDetail }): ReactNode {
  const { author, url, repository } = pull;
  return (
    <>
      {repository && <span>{repository}</span>}
      <span>By {author}</span>
      <PreviewFacts pull={pull} />
      <ForgeLink url={url}>
        Open on the forge <Icon name="external" />
      </ForgeLink>
    </>
  );
}

export function PreviewFacts({ pull: { head, preview } }: { pull: PullDetail }): ReactNode {
  if (!preview) return null;
  return (
    <>
      <span>
        <code>{shortCommit(head)}</code> into <code>{shortCommit(preview.base)}</code>
      </span>
      <span>
        Previewed <Ago time={preview.time} />
      </span>
    </>
  );
}

function Preview({
  preview: { headline, conflicts, diagnostics, rollout, units },
}: {
  preview: PullPreview;
}): ReactNode {
  return (
    <>
      {conflicts.length > 0 && (
        <Callout tone="bad" title="These files conflict, so nothing was planned">
          <p className="message">
            <code>{conflicts.join('\n')}</code>
          </p>
        </Callout>
      )}
      <Diagnostics title="Problems" diagnostics={diagnostics} />
      <Deletions units={units} />
      {rollout && <Plan plan={rollout} />}
      {units.length > 0 ? (
        <UnitDiffs headline={headline} units={units} />
      ) : (
        <div className="card">
          <Notice icon="info" title={headline} />
        </div>
      )}
    </>
  );
}
