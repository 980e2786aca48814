/** The address of a module that is bundled with all its imports as one classic script: scripts/lib/standalone.mjs. */
declare module '*?standalone' {
  const url: string;
  export default url;
}
