/** The end of a command's help: each command line under its purpose. */
export function examples(commands: Record<string, string>): string {
  const entries = Object.entries(commands).map(([purpose, command]) => `  # ${purpose}\n  ${command}`);
  return `\nExamples:\n${entries.join('\n\n')}`;
}
