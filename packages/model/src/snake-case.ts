const ACRONYMS = ['HTTP', 'URL', 'IP'];
const CASE_FLIP = /^(?:[a-z][A-Z]|[A-Z][a-z])/;

/** The name that Ansible operators give to a key of a spec. Roles rely on its quirks, so they are all kept. */
export function snakeCase(key: string): string {
  const spaced = key.replace(/([a-z])(\d+)([a-z]\d+)/gi, '$1 $2 $3').replace(/^ +|(?<! ) +$/g, '');
  const words = wordsOf(ACRONYMS.reduce(setApart, spaced)).map(lowerCase);
  const isMarked = /^[A-Z]/.test(spaced) && !ACRONYMS.some((acronym) => acronym.toLowerCase() === words[0]);
  return `${isMarked ? '_' : ''}${words.join('_')}`;
}

function setApart(text: string, acronym: string): string {
  const start = text.indexOf(acronym);
  if (start < 0) return text;
  const word = text[start + acronym.length] === 's' ? `${acronym}S` : acronym;
  const [before, after] = [text.slice(0, start), text.slice(start + word.length)];
  if (after === '') return `${before}_${word}`;
  return `${before && `${before}_`}${word}_${after}`;
}

function wordsOf(text: string): string[] {
  const words: string[] = [];
  let word = '';
  for (let index = 0; index < text.length; index++) {
    const char = text.charAt(index);
    if (word !== '' && CASE_FLIP.test(text.slice(index, index + 2))) {
      const isCapital = char <= 'Z';
      words.push(isCapital ? word : word + char);
      word = isCapital ? char : '';
    } else if (' _-'.includes(char)) {
      words.push(word);
      word = '';
    } else {
      word += char;
    }
  }
  return [...words, word];
}

/** Letter by letter as in Go, which has no final sigma and never lengthens a word. */
function lowerCase(word: string): string {
  return word.replace(/./gsu, (char) => (char === '\u0130' ? 'i' : char.toLowerCase()));
}
