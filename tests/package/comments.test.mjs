// Whatever a user can point at in an editor has a doc comment: each export, and the members and options that it leads to.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import ts from 'typescript';
import { fromRoot } from '../../scripts/lib/files.mjs';

const { Alias, Module, Type, Value } = ts.SymbolFlags;

/** Every symbol that can be reached from a module's exports, by a dotted name, with whether it has a comment. */
function survey(entry) {
  const program = ts.createProgram([entry], { module: ts.ModuleKind.NodeNext, lib: ['lib.es2022.d.ts'], types: [] });
  const checker = program.getTypeChecker();
  const isOurs = (node) => !program.isSourceFileDefaultLibrary(node.getSourceFile());
  const isPrivate = (node) =>
    ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private || (node.name && ts.isPrivateIdentifier(node.name));
  const found = new Map();
  const seen = new Set();
  // Breadth first, so that a type is named after its own export, and not after the first function that takes it.
  const queue = [];

  function visitSymbol(symbol, name) {
    const target = symbol.flags & Alias ? checker.getAliasedSymbol(symbol) : symbol;
    const declaration = target.declarations?.[0];
    if (!declaration || !isOurs(declaration) || isPrivate(declaration)) return;
    // The comment of `export * as nn` belongs to the statement.
    const isStatementCommented = ts.getJSDocCommentsAndTags(symbol.declarations[0].parent ?? declaration).length > 0;
    found.set(name, target.flags & Module ? isStatementCommented : target.getDocumentationComment(checker).length > 0);
    if (target.flags & Module) return visitModule(target, name);
    if (target.flags & Type) queue.push([checker.getDeclaredTypeOfSymbol(target), name]);
    if (target.flags & Value) queue.push([checker.getTypeOfSymbol(target), name]);
  }

  function visitModule(module, name) {
    for (const symbol of checker.getExportsOfModule(module)) visitSymbol(symbol, `${name}.${symbol.name}`);
  }

  function visitType(type, name) {
    if (seen.has(type)) return;
    seen.add(type);
    const isGeneric = type.objectFlags & ts.ObjectFlags.Reference;
    const parts = [...(type.types ?? []), ...(isGeneric ? checker.getTypeArguments(type) : [])];
    for (const part of parts) queue.push([part, name]);
    if (!(type.flags & ts.TypeFlags.Object)) return;
    // A generic type's members are those of its target, or each use of it would lead to another.
    const declared = isGeneric ? type.target : type;
    for (const member of declared.getProperties()) visitSymbol(member, `${name}.${checker.symbolToString(member)}`);
    for (const signature of [...declared.getCallSignatures(), ...declared.getConstructSignatures()]) {
      for (const parameter of signature.parameters)
        queue.push([checker.getTypeOfSymbol(parameter), `${name}(${parameter.name})`]);
      queue.push([signature.getReturnType(), `${name}()`]);
    }
  }

  visitModule(checker.getSymbolAtLocation(program.getSourceFile(entry)), 'wg');
  for (const [type, name] of queue) visitType(type, name);
  return found;
}

test('every export, public member and option has a doc comment', () => {
  const found = survey(fromRoot('dist/index.d.ts'));
  for (const name of ['wg.grad', 'wg.nn', 'wg.nn.Linear.weight', 'wg.Tensor.relu', 'wg.InitOptions.threads'])
    assert.ok(found.has(name), `the survey missed ${name}`);
  assert.deepEqual(
    [...found.keys()].filter((name) => !found.get(name)),
    [],
  );
});
