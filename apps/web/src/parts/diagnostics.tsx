import type { Diagnostic } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Capped } from './capped.tsx';
import { Card } from './card.tsx';
import { CodeExcerpt } from './code.tsx';
import { PlaceLink } from './links.tsx';
import { type Look, Status } from './status.tsx';
import { plural } from './wording.ts';

const SEVERITIES: Record<Diagnostic['severity'], Look> = {
  error: { label: 'Error', tone: 'bad', icon: 'cross' },
  warning: { label: 'Warning', tone: 'warning', icon: 'warning' },
};

export function Diagnostics({ title, diagnostics }: { title: string; diagnostics: Diagnostic[] }): ReactNode {
  if (diagnostics.length === 0) return null;
  const counts = Object.keys(SEVERITIES).flatMap((name) => {
    const count = diagnostics.filter(({ severity }) => severity === name).length;
    return count > 0 ? plural(count, name) : [];
  });
  return (
    <Card title={title} aside={counts.join(', ')}>
      <Capped items={diagnostics} first={3}>
        {(shown) => (
          <ul className="rows">
            {shown.map((diagnostic, index) => (
              <li key={index} className="diagnostic" data-tone={SEVERITIES[diagnostic.severity].tone}>
                <div className="facts">
                  <Status look={SEVERITIES[diagnostic.severity]} />
                  <PlaceLink place={diagnostic} />
                </div>
                <p className="message">{diagnostic.message}</p>
                {diagnostic.excerpt && <CodeExcerpt excerpt={diagnostic.excerpt} marked={diagnostic.line} />}
              </li>
            ))}
          </ul>
        )}
      </Capped>
    </Card>
  );
}
