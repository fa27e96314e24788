import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { decodeText, type Diagnostic, isError, messageOf, type Template, UsageError } from '@tenantry/model';
import { colorsFor, formatDiagnostics, formatList, oneLine, printable } from '@tenantry/report';
import {
  type Assignment,
  assignParameters,
  generatedParametersOf,
  processTemplate,
  randomValueFor,
  readParameterFile,
  readTemplate,
} from '@tenantry/template';
import { ExitCode } from '../exit-code.ts';

export interface ProcessOptions {
  filename?: string;
  param?: string[];
  paramFile?: string[];
  ignoreUnknownParameters?: boolean;
  labels?: string;
  parameters?: boolean;
  output: 'json' | 'yaml';
}

/** The least width of a column, and the least gap after it, in oc's table of parameters. */
const [COLUMN, GAP] = [20, 3];

export async function processFile(args: readonly string[], options: ProcessOptions): Promise<number> {
  const { filename, param = [], paramFile = [], output } = options;
  const [file, ...values] = filename === undefined ? args : [filename, ...args];
  if (file === undefined) throw new UsageError("give the Template's file, or - for standard input");
  if (!values.every((value) => value.includes('=')))
    throw new UsageError('give one Template, and then only NAME=value');
  const labels = labelsOf(options.labels);
  if ([file, ...paramFile].filter((name) => name === '-').length > 1) {
    throw new UsageError('only one file can be read from standard input');
  }
  const given = [...param, ...values].map(assignmentOf);
  const read = readTemplate(await textOf(file), file);
  if (options.parameters) {
    if (!report(read.diagnostics) || !read.template) return ExitCode.problems;
    process.stdout.write(formatParameters(read.template));
    return ExitCode.fine;
  }
  const files = await Promise.all(paramFile.map(async (name) => readParameterFile(await textOf(name), name)));
  const assignments = [...files.flatMap((each) => each.assignments), ...given].filter(
    ({ name }) => !options.ignoreUnknownParameters || read.template?.parameters.some((each) => each.name === name),
  );
  const assigned = read.template && assignParameters(read.template, assignments);
  if (!report([read, ...files, assigned].flatMap((step) => step?.diagnostics ?? [])) || !assigned) {
    return ExitCode.problems;
  }

  const template = { ...assigned.template, labels: { ...assigned.template.labels, ...labels } };
  const generated = new Map(generatedParametersOf(template).map((each) => [each.name, randomValueFor(each)]));
  const { objects, message, diagnostics } = processTemplate(template, generated);
  if (!report(diagnostics)) return ExitCode.problems;
  const items = objects.map(({ value }) => value);
  process.stdout.write(formatList(items, output));
  if (message) process.stderr.write(`${printable(message.trimEnd())}\n`);
  return ExitCode.fine;
}

function labelsOf(text: string | undefined): Record<string, string> {
  const pairs = (text ? text.split(',') : []).map((pair) => {
    const [, key, value = ''] = /^([^=]+)=([^=]*)$/.exec(pair) ?? [];
    if (key === undefined) throw new UsageError('--labels must be key=value, with commas between');
    return [key, value] as const;
  });
  return Object.fromEntries(pairs);
}

function formatParameters({ parameters }: Template): string {
  const rows = [
    ['NAME', 'DESCRIPTION', 'GENERATOR', 'VALUE'],
    ...parameters.map(({ name, description, generate, from, value }) =>
      [name, description, generate, generate ? from : value].map((cell) => oneLine(cell)),
    ),
  ];
  const widthOf = (column: number): number => Math.max(COLUMN, ...rows.map((row) => (row[column]?.length ?? 0) + GAP));
  const widths = [0, 1, 2].map(widthOf);
  return rows.map((row) => `${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('')}\n`).join('');
}

/** Problems call the first `-p` "--param:1". */
function assignmentOf(text: string, index: number): Assignment {
  const equals = text.indexOf('=');
  if (equals < 1) throw new UsageError(`--param number ${index + 1} must be NAME=value`);
  const source = { file: '--param', line: index + 1, column: 1 };
  return { name: text.slice(0, equals), value: text.slice(equals + 1), source };
}

async function textOf(file: string): Promise<string> {
  const bytes = await (file === '-' ? buffer(process.stdin) : readFile(file)).catch((error: unknown) => {
    throw new UsageError(`cannot read ${file}: ${messageOf(error)}`);
  });
  const text = decodeText(bytes);
  if (text === undefined) throw new UsageError(`${file} is not text; save it as UTF-8`);
  return text;
}

/** False if there are errors. */
function report(diagnostics: Diagnostic[]): boolean {
  process.stderr.write(formatDiagnostics(diagnostics, colorsFor(process.stderr, process.env)));
  return !diagnostics.some(isError);
}
