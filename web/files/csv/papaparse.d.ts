// The one call that is used. @types/papaparse would bring Node's globals into every page's type check.
declare module 'papaparse/papaparse.min.js' {
  const Papa: {
    parse(
      text: string,
      config: { delimiter: string; newline: string; escapeChar: string },
    ): { data: string[][]; errors: { index?: number }[] };
  };
  export default Papa;
}
