// Hands Node's own loader the rewritten text of the tree's ES modules.
import { readFileSync } from 'node:fs';

let rewritten;

export function initialize(byAddress) {
  rewritten = byAddress;
}

export async function load(address, context, next) {
  const found = await next(address, context);
  return found.format === 'module' && rewritten[address] ? { ...found, source: readFileSync(rewritten[address]) } : found;
}
