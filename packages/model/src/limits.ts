const MIB = 2 ** 20;

/** Every limit on input. docs/reference/limits.md states each, and a test holds the two equal. */
export const LIMITS = {
  repositoryPaths: 1_000_000,
  pathCharacters: 4096,
  pullRequestBytes: 32 * MIB,
  symlinksInPath: 40,
  fileBytes: 16 * MIB,
  fileDocuments: 20_000,
  fileTokens: 5_000_000,
  documentTokens: 1_000_000,
  scalarBytes: 4 * MIB,
  nesting: 200,
  aliasCharacters: 16_000_000,
  fileProblems: 100,
  /** etcd's default for one object. */
  recordBytes: 1.5 * MIB,

  sourcePaths: 50_000,
  sourceBytes: 32 * MIB,
  sourceSeconds: 60,
  sourceDefinitionBytes: 16 * MIB,

  chartEntries: 20_000,
  /** Helm's own limit. */
  chartBytes: 100 * MIB,
  archiveBytes: 20 * MIB,
  archiveNesting: 8,
  indexBytes: 128 * MIB,
  unusualIndexBytes: 8 * MIB,
  kustomizationBytes: 100 * MIB,
  playFiles: 10_000,
  playBytes: 64 * MIB,
  checkedPlaybookBytes: 2 * MIB,

  renderOutputBytes: 16 * MIB,
  renderSeconds: 60,
  renderMemoryBytes: 1024 * MIB,
  templateParameters: 1000,
  generatedCharacters: 4096,

  /** GitHub and GitLab send nothing larger. */
  webhookBytes: 25 * MIB,
  webhookRefusalsPerMinute: 60,
  webhookBytesInFlood: MIB,
  pollsPerSecond: 4,
  requestSeconds: 30,
} as const;

/** How many units are applied at once. With fewer, a worker would mostly wait for answers. */
export const DEFAULT_CONCURRENCY = 32;

export function inMebibytes(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
