import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { decodeText, type Diagnostic, isError, messageOf, UsageError } from '@tenantry/model';
import { colorsFor, formatDiagnostics, formatList, printable } from '@tenantry/report';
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
  param?: string[];
  paramFile?: string[];
  output: 'json' | 'yaml';
}

export async function processFile(file: string, options: ProcessOptions): Promise<number> {
  const { param = [], paramFile = [], output } = options;
  if ([file, ...paramFile].filter((name) => name === '-').length > 1) {
    throw new UsageError('only one file can be read from standard input');
  }
  const given = param.map(assignmentOf);
  const read = readTemplate(await textOf(file), file);
  const files = await Promise.all(paramFile.map(async (name) => readParameterFile(await textOf(name), name)));
  const assigned =
    read.template && assignParameters(read.template, [...files.flatMap(({ assignments }) => assignments), ...given]);
  if (!report([read, ...files, assigned].flatMap((step) => step?.diagnostics ?? [])) || !assigned) {
    return ExitCode.problems;
  }

  const { template } = assigned;
  const generated = new Map(generatedParametersOf(template).map((each) => [each.name, randomValueFor(each)]));
  const { objects, message, diagnostics } = processTemplate(template, generated);
  if (!report(diagnostics)) return ExitCode.problems;
  const items = objects.map(({ value }) => value);
  process.stdout.write(formatList(items, output));
  if (message) process.stderr.write(`${printable(message.trimEnd())}\n`);
  return ExitCode.fine;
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
