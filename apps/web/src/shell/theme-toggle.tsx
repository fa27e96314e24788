import { type ReactNode, useLayoutEffect, useState, useSyncExternalStore } from 'react';
import { Icon } from '../parts/icon.tsx';

type Theme = 'light' | 'dark';

const STORAGE_KEY = 'tenantry-theme';
const PREFERS_DARK = '(prefers-color-scheme: dark)';

export function ThemeToggle(): ReactNode {
  const system = useSyncExternalStore(watchSystem, () => (matchMedia(PREFERS_DARK).matches ? 'dark' : 'light'));
  const [chosen, setChosen] = useState(readChoice);
  const theme = chosen ?? system;
  const other = theme === 'dark' ? 'light' : 'dark';

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  function toggle(): void {
    // Going back to the system's theme follows the system again.
    const choice = other === system ? undefined : other;
    setChosen(choice);
    keepChoice(choice);
  }

  const label = `Switch to the ${other} theme`;
  return (
    <button type="button" className="button quiet square" aria-label={label} title={label} onClick={toggle}>
      <Icon name={other === 'dark' ? 'moon' : 'sun'} />
    </button>
  );
}

function watchSystem(onChange: () => void): () => void {
  const query = matchMedia(PREFERS_DARK);
  query.addEventListener('change', onChange);
  return () => query.removeEventListener('change', onChange);
}

function readChoice(): Theme | undefined {
  try {
    const stored = localStorage.getItem(STORAGE_KEY);
    return stored === 'light' || stored === 'dark' ? stored : undefined;
  } catch {
    return undefined;
  }
}

function keepChoice(choice: Theme | undefined): void {
  try {
    if (choice) localStorage.setItem(STORAGE_KEY, choice);
    else localStorage.removeItem(STORAGE_KEY);
  } catch {
    // A browser may forbid storage. The choice then lasts as long as the page.
  }
}
