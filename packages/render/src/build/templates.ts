import { processTemplate, readTemplate } from '@tenantry/template';
import { digestOf, manifestsOf, memoized, type Template } from '@tenantry/model';
import { BuildCache } from './cache.ts';
import type { BuildResult, Built, SendBuild, TemplateBuild } from './job.ts';

const digestOfTemplate = memoized(({ source, written, parameters }: Template) =>
  digestOf([source.file, written, parameters]),
);

/** Processes each Template once for each set of values, so that an unchanged pass sends no job. */
export class Templates {
  readonly #results = new BuildCache();

  async process(template: Template, values: ReadonlyMap<string, string>, send: SendBuild): Promise<BuildResult> {
    const generated = [...values];
    const key = digestOf([digestOfTemplate(template), generated]);
    const { source, written: text, parameters } = template;
    return this.#results.getOrBuild(key, () =>
      send({ tool: 'template', file: source.file, text, parameters, generated }),
    );
  }
}

/** The worker's side. It reads the file again, as only that tells the line of a fault. */
export function processTemplateFile({ file, text, parameters, generated }: TemplateBuild): Built {
  const { template, diagnostics: faults } = readTemplate(text, file);
  if (!template) return { status: 'built', manifests: [], diagnostics: faults };
  const { objects, diagnostics } = processTemplate({ ...template, parameters }, new Map(generated));
  const read = objects.map(manifestsOf);
  return {
    status: 'built',
    manifests: read.flatMap(({ manifests }) => manifests),
    diagnostics: [...diagnostics, ...read.flatMap((each) => each.diagnostics)],
  };
}
