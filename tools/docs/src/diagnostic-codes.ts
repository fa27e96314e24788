import ts from 'typescript';

const CODE = /^[a-z]+(-[a-z]+)*$/;
/** Parsing is what takes the time, and most files have nothing to do with diagnostics. */
const MAY_MATTER = /\bcode\b|diagnostic|problem|(error|warning)At|'[a-z]+-[a-z-]+'/i;
const PARSING = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };

/**
 * The diagnostic codes in these sources: every kebab-case text that is given to something named `code`, be that a
 * property, a variable or a parameter. A code that is put together from parts is returned as written, `${…}` included.
 */
export function diagnosticCodesIn(sources: ReadonlyMap<string, string>): string[] {
  const files = [...sources]
    .filter(([, text]) => MAY_MATTER.test(text))
    .map(([name, text]) => nodesOf(ts.createSourceFile(name, text, PARSING)));
  const exported = codeParametersIn(files.flat().filter(isExported));
  const values = files.flatMap((nodes) => {
    const positions = new Map([...exported, ...codeParametersIn(nodes)]);
    return nodes.flatMap((node) => codeValueOf(node, positions) ?? []);
  });
  return [...new Set(values.flatMap(textsOf))].sort();
}

function nodesOf(file: ts.SourceFile): ts.Node[] {
  const nodes: ts.Node[] = [];
  function visit(node: ts.Node): void {
    nodes.push(node);
    node.forEachChild(visit);
  }
  visit(file);
  return nodes;
}

function isExported(node: ts.Node): boolean {
  const isDeclaration = ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node);
  return isDeclaration && (node.modifiers?.some(({ kind }) => kind === ts.SyntaxKind.ExportKeyword) ?? false);
}

/** The functions, methods and classes that take a `code`, each with that parameter's position. */
function codeParametersIn(nodes: readonly ts.Node[]): [string, number][] {
  return nodes.flatMap((node): [string, number][] => {
    const position = parametersOf(node)?.findIndex(({ name }) => isCodeName(name)) ?? -1;
    return position < 0 ? [] : [[nameOf(ts.getNameOfDeclaration(node as ts.Declaration)), position]];
  });
}

function parametersOf(node: ts.Node): readonly ts.ParameterDeclaration[] | undefined {
  if (ts.isFunctionDeclaration(node) || ts.isMethodDeclaration(node)) return node.parameters;
  if (ts.isClassDeclaration(node)) return node.members.find(ts.isConstructorDeclaration)?.parameters;
  const value = ts.isVariableDeclaration(node) ? node.initializer : undefined;
  return value && ts.isArrowFunction(value) ? value.parameters : undefined;
}

function codeValueOf(node: ts.Node, positions: ReadonlyMap<string, number>): ts.Expression | undefined {
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) {
    return node.arguments?.[positions.get(nameOf(node.expression)) ?? -1];
  }
  const isNamed = ts.isPropertyAssignment(node) || ts.isVariableDeclaration(node) || ts.isParameter(node);
  return isNamed && isCodeName(node.name) ? node.initializer : undefined;
}

/** `const [code, cause] = …` counts too. */
function isCodeName(name: ts.Node): boolean {
  const first = ts.isArrayBindingPattern(name) ? name.elements[0] : undefined;
  return nameOf(first && ts.isBindingElement(first) ? first.name : name).toLowerCase() === 'code';
}

function nameOf(node: ts.Node | undefined): string {
  if (node && ts.isPropertyAccessExpression(node)) return node.name.text;
  return node && ts.isMemberName(node) ? node.text : '';
}

function textsOf(value: ts.Expression): string[] {
  if (ts.isConditionalExpression(value)) return [value.whenTrue, value.whenFalse].flatMap(textsOf);
  if (ts.isBinaryExpression(value)) return textsOf(value.right);
  if (ts.isArrayLiteralExpression(value)) return value.elements.slice(0, 1).flatMap(textsOf);
  if (ts.isTemplateExpression(value)) return value.head.text.endsWith('-') ? [`${value.head.text}\${…}`] : [];
  return ts.isStringLiteral(value) && CODE.test(value.text) ? [value.text] : [];
}
