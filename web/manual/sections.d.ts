/** The address of the manual's sections as JSON: scripts/lib/manual/index.mjs. */
declare module 'virtual:manual-sections' {
  const url: string;
  export default url;
}
