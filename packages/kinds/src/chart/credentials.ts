import { credentialsAmong, memoized, type ValueLayer } from '@tenantry/model';

const credentialsIn = memoized(credentialsAmong);

export const credentialsOfLayers = memoized((layers: readonly ValueLayer[]): readonly string[] =>
  layers.flatMap(({ values }) => credentialsIn(values)),
);
