// Has TypeDoc show the API as it is called, rather than as it is declared, and sorts the exports by topic.
import { Comment, CommentTag, Converter, JSX, ParameterReflection, ReflectionFlag, ReflectionKind } from 'typedoc';

/** The topics in their order, each with the files under js/ that declare its exports. The first match counts. */
const TOPICS = {
  'Setup and memory': /^(init|memory\/|engine\/profile)/,
  Tensors: /^(tensor\/|engine\/|ops\/(state|types))/,
  Transforms: /^(transforms|compile|tree)\/(?!gradient-map)/,
  'The tape': /^(tape\/|ops\/(operation|rule)|tree\/gradient-map)/,
  'Tensor programs': /^program\//,
  'Training and files': /^(nn|optim|io|data|training|onnx)\//,
  'Distributions and solvers': /^(distributions|solvers)\//,
  'Ops: making': /^ops\/(functional\/)?making/,
  'Ops: element-wise': /^ops\/(elementwise|formulas|complex)/,
  'Ops: special functions': /^ops\/special/,
  'Ops: reductions and order': /^ops\/(functional\/)?(reductions|statistics)/,
  'Ops: products': /^ops\/(functional\/)?products/,
  'Ops: linear algebra': /^linalg\//,
  'Ops: shape and indexing': /^ops\/(functional\/|images\/)?(shapes|rearranging|indexing|search)/,
  'Ops: Fourier transforms': /^ops\/fft\//,
  'Ops: networks': /^ops\/(layers|functional\/)(?!losses)/,
  'Ops: images': /^ops\/(images\/(?!losses)|windows)/,
  'Ops: losses': /^ops\/(functional\/|images\/)?losses/,
  Errors: /^base\/errors/,
};

function fileByTopic(project) {
  for (const child of project.children) {
    const file = project.getSymbolIdFromReflection(child)?.packagePath.replace(/^js\//, '') ?? '';
    const topic = Object.keys(TOPICS).find((name) => TOPICS[name].test(file));
    if (!topic) continue;
    child.comment ??= new Comment();
    child.comment.blockTags.push(new CommentTag('@category', [{ kind: 'text', text: topic }]));
  }
}

/** An op is declared as a constant with a function's type, and its method as a property with one. */
function showAsFunction(context, value) {
  if (!value.kindOf(ReflectionKind.VariableOrProperty)) return;
  if (!value.parent.kindOf(ReflectionKind.Project | ReflectionKind.Class)) return;
  const type = context.checker.getTypeOfSymbol(context.getSymbolFromReflection(value));
  if (!type.getCallSignatures().length) return;
  // From the checker's type, in which the type arguments of an `@inline` alias have been filled in.
  const signatures = context.converter.convertType(context.withScope(value), type).declaration?.signatures;
  if (!signatures) return;
  const kind = value.kindOf(ReflectionKind.Variable) ? ReflectionKind.Function : ReflectionKind.Method;
  const { name, comment } = value;
  Object.assign(value, { kind, signatures, type: undefined, defaultValue: undefined, comment: undefined });
  value.setFlag(ReflectionFlag.Const, false);
  value.setFlag(ReflectionFlag.Readonly, false);
  for (const signature of signatures) Object.assign(signature, { name, parent: value, comment: comment?.clone() });
}

/** Names no base that has no page. */
function hideUnexportedBases(project) {
  for (const member of Object.values(project.reflections)) {
    for (const link of ['inheritedFrom', 'overwrites']) if (!member[link]?.reflection) delete member[link];
  }
}

/** Drops `...surplus: never[]`, and gives each member of a tuple's longest form a parameter of its own. */
function spellOutRest(signature) {
  const rest = signature.parameters?.at(-1);
  if (!rest?.flags.isRest) return;
  const forms = (rest.type.types ?? [rest.type]).filter((form) => form.type === 'tuple');
  const [longest] = forms.map((form) => form.elements).sort((a, b) => b.length - a.length);
  const members = rest.type.elementType?.name === 'never' ? [] : longest;
  if (!members?.every((member) => member.type === 'namedTupleMember')) return;
  signature.parameters.pop();
  for (const { name, element, isOptional } of members) {
    const parameter = new ParameterReflection(name, ReflectionKind.Parameter, signature);
    parameter.type = element;
    parameter.setFlag(ReflectionFlag.Optional, isOptional);
    signature.project.registerReflection(parameter);
    signature.parameters.push(parameter);
  }
}

/** @param {import('typedoc').Application} app */
export function load(app) {
  app.on('bootstrapEnd', () => app.options.setValue('categoryOrder', [...Object.keys(TOPICS), '*']));
  app.converter.on(Converter.EVENT_CREATE_DECLARATION, showAsFunction);
  app.converter.on(Converter.EVENT_RESOLVE_BEGIN, ({ project }) => {
    project.getReflectionsByKind(ReflectionKind.SomeSignature).forEach(spellOutRest);
    fileByTopic(project);
  });
  app.converter.on(Converter.EVENT_END, ({ project }) => hideUnexportedBases(project));
  app.renderer.hooks.on('content.begin', (context) =>
    JSX.createElement(
      'nav',
      { class: 'to-site', 'aria-label': 'Site' },
      JSX.createElement('a', { href: context.relativeURL('../') }, '← Wengert'),
      JSX.createElement('a', { href: context.relativeURL('../manual/') }, 'Manual'),
    ),
  );
}
