import { childOf, type Layout } from '../tree/layout.ts';

export const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

const PACKAGES = [
  { what: 'a Helm chart', field: 'chart', names: ['Chart.yaml'] },
  { what: 'a kustomization', field: 'kustomize', names: KUSTOMIZATIONS },
] as const;

interface Packaged {
  what: string;
  /** The key by which a Release names such a directory. */
  field: (typeof PACKAGES)[number]['field'];
  marker: string;
}

/** Whether Helm or kustomize reads this directory. No definition is read in it then. */
export function packagedIn(layout: Layout, directory: string): Packaged | undefined {
  for (const { what, field, names } of PACKAGES) {
    const name = names.find((each) => layout.has(directory, each));
    if (name) return { what, field, marker: childOf(directory, name) };
  }
  return undefined;
}
