import { styleText } from 'node:util';

function styled(style: 'bold' | 'cyan', text: string): string {
  return process.stdout.isTTY && !process.env.NO_COLOR ? styleText(style, text) : text;
}

export function heading(text: string): void {
  console.log(`\n${styled('bold', text)}`);
}

export function say(text: string): void {
  console.log(text.trimEnd().replace(/^(?=.)/gm, '   '));
}

/** A command as a person would type it, and what it printed. */
export function show(command: string, output = ''): void {
  say(`${styled('cyan', `$ ${command}`)}\n${output}`);
}
