// The one call that is used. @types/papaparse would bring Node's globals into every page's type check.
declare module 'papaparse/papaparse.min.js' {
  interface Config {
    delimiter: string;
    newline: string;
    escapeChar: string;
    chunkSize: number;
    chunk(rows: { data: string[][]; errors: { row: number }[] }, parser: { abort(): void }): void;
  }
  const Papa: { parse(text: string, config: Config): void };
  export default Papa;
}
