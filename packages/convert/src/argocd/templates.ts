import { type Json, type JsonObject, listAt, parseJson, textAt } from '@tenantry/model';
import type { Origin } from '../findings.ts';
import { mapTexts } from '../map-texts.ts';
import { type Context, idOf } from '../model.ts';
import { renderApplications } from '../render.ts';
import { Source } from '../source.ts';

/** Why a set gives no Applications. */
export class SetRefusal extends Error {}

/** Gives `template` for each set of parameters, with its texts and keys filled in. */
export type Fill = <Template extends Json>(
  template: Template,
  parameters: readonly JsonObject[],
) => Promise<Template[]>;

const NORMALIZE =
  '{{ define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}';
const OUTPUT = `{{- $rows := list }}
{{- range $parameters := .Values.parameters }}
{{- $row := list }}
{{- range until (int $.Values.texts) }}{{ $row = append $row (include (print "text" .) $parameters) }}{{ end }}
{{- $rows = append $rows $row }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: { name: texts }
binaryData: { rows: {{ toJson $rows | b64enc | quote }} }
`;

/** The older syntax: `{{name}}`. One that is not known stays as it is. */
export const fillPlain: Fill = (template, parameters) =>
  Promise.resolve(
    parameters.map((each) =>
      mapTexts(template, (text) =>
        text.replace(/\{\{(.*?)\}\}/gs, (written, name: string) => textAt(each, name.trim()) ?? written),
      ),
    ),
  );

/** Go templates with Sprig's functions, which is what Helm runs too. */
export function fillByHelm(context: Context, origin: Origin): Fill {
  return async (template, parameters) => {
    const texts: string[] = [];
    mapTexts(template, (text) => {
      if (text.includes('{{') && !texts.includes(text)) texts.push(text);
      return text;
    });
    const rows = texts.length > 0 && parameters.length > 0 ? await render(context, origin, texts, parameters) : [];
    return parameters.map((_, index) => mapTexts(template, (text) => textAt(rows, index, texts.indexOf(text)) ?? text));
  };
}

async function render(
  context: Context,
  origin: Origin,
  texts: readonly string[],
  parameters: readonly JsonObject[],
): Promise<Json[]> {
  const source = new Source({
    revision: 'set',
    files: new Map(),
    read: (path) => Promise.reject(new Error(`no file ${path}`)),
  });
  const defines = texts.map((text, index) => `{{ define "text${index}" }}${withOwnFunctions(text)}{{ end }}`);
  source.write('set/Chart.yaml', 'apiVersion: v2\nname: set\nversion: 1.0.0\n');
  source.write('set/templates/_texts.tpl', [NORMALIZE, ...defines].join('\n'));
  source.write('set/templates/texts.yaml', OUTPUT);
  const spec = { chart: 'set', values: { texts: texts.length, parameters: [...parameters] } };
  const trial = { origin, name: 'set', namespace: 'default', spec };
  const { units } = await renderApplications(
    { ...context, source },
    { name: 'set', applications: [trial], settings: {} },
  );
  const { objects, errors = [] } = units.get(idOf(trial)) ?? {};
  const rows = textAt(objects?.[0], 'binaryData', 'rows');
  if (rows === undefined)
    throw new SetRefusal(`its template does not render: ${errors[0]?.message ?? 'Helm gave nothing'}`);
  return listAt(parseJson(Buffer.from(rows, 'base64').toString()));
}

/** Argo CD adds `normalize`, and Helm can only be given named templates. */
function withOwnFunctions(text: string): string {
  return text.replace(/\{\{.*?\}\}/gs, (action) =>
    action.replace(/"(?:\\.|[^"\\])*"|(?<![\w.$])normalize\b/g, (word) =>
      word === 'normalize' ? 'include "normalize"' : word,
    ),
  );
}
