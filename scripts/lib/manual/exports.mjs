// A TypeDoc plugin that lists the package's exports for the manual's search, in exports.json beside the reference.
import fs from 'node:fs';
import path from 'node:path';
import { Comment, ReflectionKind, RendererEvent } from 'typedoc';

const VALUES = ReflectionKind.Function | ReflectionKind.Class | ReflectionKind.Variable;
const MEMBERS = ReflectionKind.Method | ReflectionKind.Accessor;

/** The first paragraph of its comment, as plain text. */
function summaryOf({ comment, signatures, getSignature }) {
  const parts = (signatures?.[0].comment ?? getSignature?.comment ?? comment)?.getShortSummary(true) ?? [];
  return Comment.combineDisplayParts(parts)
    .replace(/\{@link (.*?)\}|`/g, '$1')
    .replace(/\s+/g, ' ');
}

/** A member is listed only under the class that declares it. So an op is listed once, as a function. */
function listExports(project) {
  const isOwn = (member) =>
    member.parent.kindOf(ReflectionKind.Class) &&
    project.getSymbolIdFromReflection(member)?.qualifiedName === `${member.parent.name}.${member.name}`;
  return [...project.getReflectionsByKind(VALUES), ...project.getReflectionsByKind(MEMBERS).filter(isOwn)];
}

/** @param {import('typedoc').Application} app */
export function load({ renderer }) {
  renderer.on(RendererEvent.END, ({ project, outputDirectory }) => {
    const sections = listExports(project).map((value) => ({
      place: `../api/${renderer.router.getFullUrl(value)}`,
      page: 'API',
      title: value.getFullName(),
      names: value.name,
      text: summaryOf(value),
    }));
    fs.writeFileSync(path.join(outputDirectory, 'exports.json'), JSON.stringify(sections));
  });
}
