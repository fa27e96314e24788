/** A file's text. Vitest supports this by itself, and tools/bundle.js does it for the build. */
declare module '*?raw' {
  const text: string;
  export default text;
}
