/** One prefix in the cache. Changing its packages installs a new prefix on the next run. */
export interface Environment {
  readonly name: string;
  readonly packages: readonly Pin[];
  /** A symlink into an earlier environment. */
  readonly link?: { path: string; to: { environment: Environment; path: string } };
}

export interface Pin {
  /** A package, with its exact version if it is from conda-forge. */
  readonly spec: string;
  readonly programs: readonly string[];
  /** Added to the names by which we know these programs, to tell two versions apart. */
  readonly suffix?: string;
}

const ansible: Environment = {
  name: 'ansible',
  packages: [
    { spec: 'python==3.14.8', programs: ['python3'] },
    { spec: 'ansible-core==2.20.3', programs: ['ansible-playbook', 'ansible-galaxy'] },
    // The community collections, kubernetes.core among them, which needs the next two.
    { spec: 'ansible==13.4.0', programs: [] },
    { spec: 'python-kubernetes==35.0.0', programs: [] },
    { spec: 'jsonpatch==1.33', programs: [] },
    // For the filter json_query.
    { spec: 'jmespath==1.1.0', programs: [] },
    { spec: 'ansible-lint==26.3.0', programs: ['ansible-lint'] },
    { spec: 'ruff==0.16.9', programs: ['ruff'] },
    { spec: 'mypy==1.20.0', programs: ['mypy'] },
  ],
};

/** Earlier environments come first on PATH. */
export const environments: readonly Environment[] = [
  {
    name: 'main',
    packages: [
      { spec: 'kubernetes-server==1.34.3', programs: ['kube-apiserver', 'kube-controller-manager'] },
      { spec: 'kubernetes-client==1.34.3', programs: ['kubectl'] },
      { spec: 'kubernetes-helm==4.2.0', programs: ['helm'] },
      { spec: 'etcd==3.4.16', programs: ['etcd'] },
      { spec: 'gitea==1.25.5', programs: ['gitea'] },
      { spec: 'redis-server==8.8.0', programs: ['redis-server', 'redis-cli'] },
      { spec: 'openssh==10.5p1', programs: ['ssh', 'sshd', 'ssh-keygen'] },
    ],
  },
  { name: 'gnupg', packages: [{ spec: 'gnupg==2.5.18', programs: ['gpg', 'gpgconf'] }] },
  { name: 'oauth2-proxy', packages: [{ spec: 'oauth2-proxy==7.15.1', programs: ['oauth2-proxy'] }] },
  { name: 'helm3', packages: [{ spec: 'kubernetes-helm==3.19.0', programs: ['helm'], suffix: '3' }] },
  {
    name: 'kustomize-sops',
    packages: [
      { spec: 'kustomize==5.8.1', programs: ['kustomize'] },
      { spec: 'go-sops==3.13.1', programs: ['sops'] },
      { spec: 'age==1.3.1', programs: ['age-keygen'] },
    ],
  },
  // Only to compare with: what `tenantry convert flux` writes must render what Flux builds.
  { name: 'flux', packages: [{ spec: 'flux==2.8.8', programs: ['flux'] }] },
  ansible,
  // What the Operator SDK's image has, as nearly as conda-forge has it. Tenantry finds it further down PATH.
  {
    name: 'ansible-sdk',
    packages: [
      { spec: 'python==3.12.15', programs: [] },
      { spec: 'ansible-core==2.17.6', programs: ['ansible-playbook'], suffix: '-sdk' },
      { spec: 'python-kubernetes==33.1.0', programs: [] },
      { spec: 'jmespath==1.1.0', programs: [] },
      { spec: 'jsonpatch==1.33', programs: [] },
      { spec: 'pexpect==4.9.0', programs: [] },
      { spec: 'requests==2.34.2', programs: [] },
    ],
    // conda-forge has no `ansible` package for this ansible-core.
    link: {
      path: 'lib/python3.12/site-packages/ansible_collections',
      to: { environment: ansible, path: 'lib/python3.14/site-packages/ansible_collections' },
    },
  },
  // Gives sshd an account of its own when the tests run as root.
  ...(process.platform === 'linux' ? [{ name: 'nss', packages: [{ spec: 'nss_wrapper==1.1.16', programs: [] }] }] : []),
];

/** Only the benchmark installs it. */
export const helmfileEnvironment: Environment = {
  name: 'helmfile',
  packages: [{ spec: 'helmfile==1.5.2', programs: ['helmfile'] }],
};

/** conda-forge has no Chromium, and Debian keeps only its latest. */
export const chromiumEnvironment: Environment = {
  name: 'chromium',
  packages: [
    { spec: 'chromium-headless-shell', programs: ['chromium'] },
    { spec: 'fonts-liberation', programs: [] },
  ],
};

const named = (name: string, ...specs: string[]): Environment => ({
  name,
  packages: specs.map((spec) => ({ spec, programs: [] })),
});

/** Only `npm run test:node` installs these. The kubelet, the scheduler and kube-proxy come with the API server. */
export const nodeEnvironments = {
  /** From Debian, as conda-forge has no containerd. */
  runtime: named(
    'node-runtime',
    'containerd',
    'crun',
    'containernetworking-plugins',
    'nftables',
    'iproute2',
    'busybox-static',
    'tini',
    // buildah looks for it even where it makes no network.
    'netavark',
  ),
  tools: named('node-tools', 'coredns==1.8.4', 'buildah==1.43.0'),
  /** The two layers of the image that stands in for the Dockerfile's bases. The first is from Debian. */
  baseSystem: named(
    'base-system',
    'base-files',
    'base-passwd',
    'bash',
    'coreutils',
    'dash',
    'findutils',
    'grep',
    'libc-bin',
    'passwd',
    'sed',
  ),
  basePrograms: named('base-programs', 'nodejs==24.16.0', 'micromamba==2.9.0'),
};

export function specsOf({ packages }: Environment): string[] {
  return packages.map(({ spec }) => spec);
}
