/** A file's text. Vitest supports this by itself, and tools/bundle.js does it for the build. */
declare module '*?raw' {
  const text: string;
  export default text;
}

/** A module with all that it imports, as the text of one script. See tools/bundled-imports.js. */
declare module '*?bundled' {
  const script: string;
  export default script;
}
