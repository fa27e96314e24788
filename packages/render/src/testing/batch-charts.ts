import { packArchive } from '../chart/tar.ts';
import { configMap } from './tenants.ts';

/** All that a template can see, with its Go types. */
const WITNESS = configMap(
  `values: {{ toJson .Values | quote }}
  types: {{ list . .Values .Release .Template .Chart .Files .Subcharts .Values.size | include "types" | quote }}
  context: {{ list (keys . | sortAlpha) .Release .Template .Chart .Files (keys .Subcharts | sortAlpha) | toJson | quote }}
  version: {{ print .Capabilities.KubeVersion.Version (.Capabilities.APIVersions.Has "x/v1") (len .Capabilities.APIVersions) | quote }}
  printed: "{{ .Values.absent }}{{ .Values.size | toString | b64enc }}{{ include "winner" . }}"`,
  '{{ .Template.Name | sha1sum | quote }}',
);
const TRACE = '{{ $_ := set .Release "trace" (print .Release.trace " " .Template.Name) }}';

/** Runs the value `run` as a template. It has no subcharts and no null among its defaults. */
export const LONE = {
  'values.yaml': 'size: 1000000\na: {a: 1, b: {a: [1], c: x}}\nb: text\nlist: [z, y]\n',
  'Chart.yaml': 'apiVersion: v2\nname: own\nversion: 1.0.0\nkeywords: [z, a]\nannotations: {a: b}\n',
  'files/a.txt': 'text',
  '.helmignore': 'ignored.yaml\n',
  'templates/ignored.yaml': '{{ fail "ignored" }}',
  'templates/empty.yaml': '',
  'templates/_helpers.tpl':
    '{{ define "types" }}{{ range . }}{{ typeOf . }} {{ end }}{{ end }}{{ define "winner" }}partial{{ end }}',
  'templates/NOTES.txt': `${TRACE}{{ if .Values.failNotes }}{{ fail "in the notes" }}{{ end }}not: [yaml`,
  'templates/Witness.yaml': WITNESS,
  'templates/run.yaml': `${TRACE}{{ define "winner" }}file{{ end }}{{ tpl (.Values.run | default "") . }}`,
  'templates/deep/mutate.yaml': `${TRACE}{{ $_ := set .Values "count" (add1 (.Values.count | default 0)) }}`,
  'templates/kinds.yaml': `{{- range list "Zebra" "ValidatingWebhookConfiguration" "Ant" "Service" "ConfigMap" "Namespace" }}
---
---
apiVersion: v1
kind: {{ . }}
metadata:
  name: {{ include (print $.Template.BasePath "/empty.yaml") $ }}kind
---
apiVersion: v1
kind: {{ . }}
metadata: {name: hook, annotations: {helm.sh/hook: {{ eq . "Ant" | ternary "test" "'pre-install, post-upgrade'" }}}}
{{- end }}`,
};

function subchart(name: string, values: string, metadata = ''): Record<string, string> {
  return {
    'Chart.yaml': `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${metadata}`,
    'values.yaml': values,
    'templates/witness.yaml': WITNESS,
    'templates/mutate.yaml': `${TRACE}{{ $_ := set .Values "by" .Chart.Name }}{{ define "winner" }}${name}{{ end }}`,
  };
}

function within(directory: string, files: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [`${directory}/${path}`, text]));
}

function packed(files: Record<string, string>): Promise<Buffer> {
  return packArchive(Object.entries(files).map(([name, text]) => ({ name, content: Buffer.from(text) })));
}

/** LONE with aliases, conditions, tags, imports, globals, null defaults, a library, and a packed subchart's schema. */
export async function family(): Promise<Record<string, string | Buffer>> {
  const db = {
    ...subchart('db', 'size: 3\na: {a: db, b: {b: db}}\nb: {c: null}\nglobal: {b: db}\nexports: {out: {c: {a: 1}}}\n'),
    'values.schema.json': JSON.stringify({
      $schema: 'http://json-schema.org/draft-07/schema#',
      properties: { size: { $ref: '#/definitions/size' }, mail: { format: 'email' } },
      definitions: { size: { type: 'integer' } },
    }),
  };
  const inner = 'dependencies: [{name: inner, version: 1.0.0, condition: inner.enabled}]';
  return {
    ...LONE,
    'Chart.yaml': `${LONE['Chart.yaml']}dependencies:
      - {name: db, version: 1.0.0, alias: one, import-values: [out, {child: a, parent: imported}]}
      - {name: db, version: 1.0.0, alias: two, condition: 'two.enabled,global.two'}
      - {name: web, version: 1.0.0, tags: [front]}\n`,
    'values.yaml': `${LONE['values.yaml']}c: null\nglobal: {a: {a: top}}\none: {a: {b: null}, b: 5}\ntwo: {a: null}\n`,
    'values.schema.json': '{"properties": {"size": {"$ref": "#/$defs/size"}}, "$defs": {"size": {"minimum": 0}}}',
    'templates/of-subchart.yaml': configMap('by: {{ .Subcharts.one.Values.by }} {{ .Subcharts.one.Template.Name }}'),
    'charts/db-1.0.0.tgz': await packed(within('db', db)),
    ...within('charts/web', subchart('web', 'a: {c: web}\n', inner)),
    ...within('charts/web/charts/inner', subchart('inner', 'b: inner\n')),
    ...within('charts/library', subchart('library', 'a: 1\n', 'type: library')),
  };
}
