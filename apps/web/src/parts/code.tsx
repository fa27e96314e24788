import type { Excerpt } from '@tenantry/api';
import type { ReactNode } from 'react';

export function CodeExcerpt({ excerpt, marked }: { excerpt: Excerpt; marked?: number }): ReactNode {
  return (
    <div className="code">
      {excerpt.lines.map((text, index) => {
        const line = excerpt.firstLine + index;
        return (
          <div key={line} className="code-line" data-tinted={line === marked || undefined}>
            <span className="gutter">
              {line === marked && '▸ '}
              {line}
            </span>
            {line === marked ? <mark>{text}</mark> : <span>{text}</span>}
          </div>
        );
      })}
    </div>
  );
}
