import { existsSync } from 'node:fs';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Diagnostic, errorAt, type KustomizeRelease, messageOf, type Tree } from '@tenantry/model';
import type { YamlParser } from '@tenantry/parser';
import { BuildCache } from '../build/cache.ts';
import type { BuildResult, Built, KustomizeBuild, SendBuild } from '../build/job.ts';
import type { Programs } from '../programs.ts';
import { explainFailure } from './errors.ts';
import { runKustomize } from './program.ts';

/** Builds each kustomization once, from a private copy of its files. The catalog has refused all that is not local. */
export class Kustomize {
  readonly #builds = new BuildCache();

  constructor(
    private readonly programs: Programs,
    private readonly parser: YamlParser,
  ) {}

  /** `send` has a worker call `run`. */
  async build(
    release: KustomizeRelease,
    tree: Pick<Tree, 'read'>,
    send: SendBuild<KustomizeBuild> = (build) => this.run(build),
  ): Promise<BuildResult> {
    return this.#builds.getOrBuild(release.digest, () => packAndSend(release, tree, send).catch(failure));
  }

  run({ source, digest, files, links, checked, contents }: KustomizeBuild): Promise<BuildResult> {
    const maps = { files: new Map(files), links: new Map(links), checked: new Map(checked) };
    const bytes = new Map(contents.map(([path, base64]) => [path, Buffer.from(base64, 'base64')]));
    return this.#run({ type: 'kustomize', source, digest, ...maps }, bytes).catch(failure);
  }

  async #run(release: KustomizeRelease, files: ReadonlyMap<string, Buffer>): Promise<BuildResult> {
    const { source } = release;
    const tools = { programs: this.programs, parser: this.parser };
    const run = await runKustomize(tools, dirname(source.file), (root) => write(root, files, release));
    if (run.status === 'failed') return run;
    if (run.status === 'refused') return refusal(explainFailure(run.said, release, files));
    if (run.status === 'invalid')
      return refusal(errorAt(source, run.error.code, `in the build's output, ${run.error.message}`));
    return { status: 'built', manifests: run.objects.map((object) => ({ object, source })), diagnostics: [] };
  }
}

async function packAndSend(
  release: KustomizeRelease,
  tree: Pick<Tree, 'read'>,
  send: SendBuild<KustomizeBuild>,
): Promise<BuildResult> {
  const { source, digest, files, links, checked } = release;
  const contents: KustomizeBuild['contents'] = [];
  for (const [path, real] of files) contents.push([path, Buffer.from(await tree.read(real)).toString('base64')]);
  return send({
    tool: 'kustomize',
    source,
    digest,
    files: [...files],
    links: [...links],
    checked: [...checked],
    contents,
  });
}

function failure(error: unknown): BuildResult {
  return { status: 'failed', message: messageOf(error) };
}

function refusal(error: Diagnostic): Built {
  return { status: 'built', manifests: [], diagnostics: [error] };
}

async function write(
  root: string,
  files: ReadonlyMap<string, Buffer>,
  { files: realPaths, links, checked }: KustomizeRelease,
): Promise<void> {
  for (const target of links.values()) await mkdir(join(root, target), { recursive: true });
  // Outer links first, as another path may lead through them.
  for (const [path, target] of [...links].sort(([left], [right]) => left.length - right.length)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    if (!existsSync(join(root, path))) await symlink(join(root, target), join(root, path));
  }
  for (const [path, content] of files) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), checked.get(realPaths.get(path) ?? path) ?? content);
  }
}
