import { type ReactNode, useRef } from 'react';
import { Icon } from './icon.tsx';
import { useShortcut } from './shortcut.ts';

interface SearchFieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  /** Enter or the down arrow asks for the first result. */
  onLeave?: () => void;
}

export function SearchField({ label, value, onChange, onLeave }: SearchFieldProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useShortcut('/', () => {
    input.current?.focus();
    input.current?.select();
  });

  return (
    <div className="search" role="search">
      <Icon name="search" />
      <input
        ref={input}
        className="field"
        type="search"
        aria-label={label}
        aria-keyshortcuts="/"
        placeholder={label}
        autoComplete="off"
        spellCheck={false}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing) return;
          if (event.key === 'Escape') onChange('');
          if (!onLeave || (event.key !== 'Enter' && event.key !== 'ArrowDown')) return;
          event.preventDefault();
          onLeave();
        }}
      />
      <kbd aria-hidden="true">/</kbd>
    </div>
  );
}
