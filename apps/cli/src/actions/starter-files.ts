import { writeYaml } from '@tenantry/model';
import { modeline } from './editor-files.ts';

const FLAVOR = `# A flavor holds the values that many tenants share.
apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespaceFlavor
metadata:
  name: small
spec:
  quota:
    pods: 10
    requests:
      cpu: 2
      memory: 4Gi
    limits:
      cpu: 4
      memory: 8Gi
  # The addresses outside the cluster that pods may talk to. Leave out the pod and service networks, as in
  # [{ cidr: 0.0.0.0/0, except: [<pod network>, <service network>] }], or other tenants get in.
  networkPolicy:
    ingress:
      ipBlocks: []
    egress:
      ipBlocks: []
`;

const TENANT = `# Makes the namespaces example and example-admin, with a quota, limits, a network policy and role bindings.
apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: example
spec:
  flavorRef:
    group: miscscripts.pnnl.gov
    kind: TenantNamespaceFlavor
    name: small
  # Values here win over the flavor's.
  quota:
    pods: 20
`;

const MANIFEST = `# Any Kubernetes object can go in any directory. This one waits for the tenant's namespace.
apiVersion: v1
kind: ConfigMap
metadata:
  name: welcome
  namespace: example
data:
  message: This namespace is managed in git.
`;

/** What `init` writes, by path. */
export function starterFiles(name: string): Map<string, string> {
  const settings = `# The name keys this directory's records in the cluster, so keep it once you have applied.
${writeYaml({ name })}prune:
  # How long a removed namespace or volume stays, so that a revert can bring it back.
  grace: 24h
# A change that reaches several units, such as a flavor's, can go wave by wave, and halt where it does harm.
# rollout:
#   waves: [{ selector: { canary: 'yes' } }, 10%, 100%] # by a definition's labels, a count or a share
#   soak: 10m # how long each wave must stay healthy
#   after: [staging] # instances of this repository that get a shared change first
`;
  const readme = `# ${name}

Tenantry keeps a cluster equal to this directory.

| Path | Holds |
| --- | --- |
| \`tenantry.yaml\` | the name and settings of this instance |
| \`flavors/\` | values that tenants share |
| \`tenants/\` | one file per tenant: copy one to add another |
| \`manifests/\` | plain Kubernetes objects |
| \`.tenantry/\` | schemas for your editor; \`tenantry schema --write\` renews them |

\`\`\`sh
tenantry check    # validate, with no cluster
tenantry diff     # see what would change
tenantry apply    # make the cluster match
tenantry status   # list the units
tenantry explain tenant/example
\`\`\`
`;
  return new Map([
    ['tenantry.yaml', modeline('.', 'tenantry') + settings],
    ['flavors/small.yaml', modeline('..', 'objects') + FLAVOR],
    ['tenants/example.yaml', modeline('..', 'objects') + TENANT],
    ['manifests/welcome.yaml', MANIFEST],
    ['README.md', readme],
  ]);
}
