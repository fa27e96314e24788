import type { ObjectRule } from '@tenantry/apply';
import { groupKindOf, groupOf, type TypeRef } from '@tenantry/model';

const ARGO_KINDS = ['Application', 'ApplicationSet', 'AppProject'].map((kind) => `${kind}.argoproj.io`);

/** Someone who points Tenantry at the other tool's repository is told the way from there. */
export const convertHint: ObjectRule = {
  appliesTo: (type) => isFlux(type) || ARGO_KINDS.includes(groupKindOf(type)),
  whenUnserved(type) {
    const [title, tool] = isFlux(type) ? ['Flux', 'flux'] : ['Argo CD', 'argocd'];
    return `it is a definition for ${title}, and "tenantry convert ${tool}" turns those into Tenantry's`;
  },
};

function isFlux({ apiVersion }: TypeRef): boolean {
  return /^(?:kustomize|helm|source)\.toolkit\.fluxcd\.io$/.test(groupOf(apiVersion));
}
