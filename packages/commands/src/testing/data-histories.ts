import fc from 'fast-check';
import { type Files, textOf } from './bench.ts';
import { configMap, crd, deployment, namespace, volumeClaim } from './objects.ts';

/** Each is one object that can hold, own or contain something that git cannot bring back. */
export const HOLDERS = ['claim', 'secret', 'generated', 'statefulSet', 'database', 'namespace', 'crd'] as const;
export type Holder = (typeof HOLDERS)[number];

export interface Definition {
  /** In a shared unit, one holder that is Blocked holds up the others. */
  directory: 'own' | 'shared';
  /** It is in a field that cannot change, or is a Secret's value. */
  version: number;
  mark?: 'adopt' | 'replace';
}

export type Wanted = Partial<Record<Holder, Definition>>;

const holder = fc.constantFrom(...HOLDERS);
const definition = fc.record({
  directory: fc.constantFrom('own', 'own', 'shared'),
  version: fc.integer({ min: 1, max: 2 }),
  mark: fc.constantFrom(undefined, 'adopt', 'replace', 'replace'),
});

const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ do: fc.constant('define'), holder, definition }) },
  { weight: 4, arbitrary: fc.record({ do: fc.constant('remove'), holders: fc.subarray([...HOLDERS]) }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant('make by hand'), holder }) },
  fc.record({ do: fc.constantFrom('revert', 'apply an old checkout'), commits: fc.integer({ min: 1, max: 3 }) }),
  fc.record({ do: fc.constantFrom('confirm the mass removal', 'run prune', 'let the grace period end') }),
);
export type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

/** It starts with some holders in git, and some made by hand, which may be the same. */
export const dataHistories = fc.record({
  inGit: fc.subarray([...HOLDERS], { minLength: 4 }),
  byHand: fc.subarray([...HOLDERS], { maxLength: 3 }),
  steps: fc.array(step, { minLength: 4, maxLength: 10, size: 'max' }),
});

/** Whatever the seed, every holder is replaced and removed once, and a Secret that was made by hand is named. */
export const EVERY_SLIP = {
  inGit: HOLDERS,
  byHand: ['secret', 'claim'],
  steps: [
    ...['statefulSet', 'database', 'claim'].map((each) => ({
      do: 'define',
      holder: each,
      definition: { directory: 'own', version: 2, mark: 'replace' },
    })),
    { do: 'define', holder: 'secret', definition: { directory: 'shared', version: 1, mark: 'adopt' } },
    { do: 'apply an old checkout', commits: 3 },
    { do: 'remove', holders: HOLDERS },
    { do: 'confirm the mass removal' },
    { do: 'revert', commits: 1 },
    { do: 'remove', holders: HOLDERS },
    { do: 'confirm the mass removal' },
    { do: 'run prune' },
  ],
};

export const DATABASES = crd('Database', 'lasting.example.org', {
  type: 'object',
  properties: { engine: { type: 'integer', 'x-kubernetes-validations': [{ rule: 'self == oldSelf' }] } },
});

/** Every name starts with `prefix`, so that many histories can share a cluster. */
export function objectOf(type: Holder, prefix: string, version = 1) {
  const metadata = { name: `${prefix}-${type.toLowerCase()}`, namespace: 'default' };
  const { spec: claim } = volumeClaim('data');
  switch (type) {
    case 'claim':
      return { ...volumeClaim(metadata.name), spec: { ...claim, storageClassName: `class-${version}` } };
    case 'secret':
      return { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { password: `from-git-${version}` } };
    case 'generated':
      return { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { password: '{{ randAlphaNum 20 }}' } };
    case 'statefulSet': {
      const spec = {
        serviceName: `service-${version}`,
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
        persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' },
      };
      return { ...deployment(metadata.name, spec), kind: 'StatefulSet' };
    }
    case 'database':
      return { apiVersion: 'lasting.example.org/v1', kind: 'Database', metadata, spec: { engine: version } };
    case 'namespace':
      return namespace(metadata.name);
    case 'crd':
      return crd('Ledger', `${prefix}.example.org`);
  }
}

export function dataFilesOf(wanted: Wanted, prefix: string): Record<string, string | null> {
  const files: Files = {
    'tenantry.yaml': { name: prefix },
    // Removing every unit is a case of its own.
    'anchor.yaml': configMap(`${prefix}-anchor`),
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'app', version: `${wanted.generated?.version ?? 1}.0.0` },
    'chart/templates/secret.yaml': objectOf('generated', prefix),
  };
  const release = {
    apiVersion: 'tenantry.dev/v1alpha1',
    kind: 'Release',
    metadata: { name: prefix, namespace: 'default' },
    spec: { chart: '../chart' },
  };
  for (const type of HOLDERS) {
    const paths = { own: `${type}/object.yaml`, shared: `shared/${type}.yaml` };
    files[paths.own] = files[paths.shared] = null;
    if (!wanted[type]) continue;
    const { directory, version, mark } = wanted[type];
    const object = type === 'generated' ? release : objectOf(type, prefix, version);
    const annotations = mark && { [`tenantry.dev/${mark}`]: 'true' };
    files[paths[directory]] = { ...object, metadata: { ...object.metadata, annotations } };
  }
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [path, content && textOf(content)]));
}
