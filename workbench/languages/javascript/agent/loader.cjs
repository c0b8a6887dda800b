// Loads the tree's modules anew for each run, from their rewritten text, compiling each only once.
'use strict';
const fs = require('node:fs');
const Module = require('node:module');
const path = require('node:path');
const { fileURLToPath, pathToFileURL } = require('node:url');
const vm = require('node:vm');

const { readFileSync } = fs;
const rewritten = new Map(Object.entries(JSON.parse(readFileSync(process.env.WB_OVERLAY, 'utf8')))
  .map(([file, copy]) => [path.join(process.env.WB_ROOT, file), copy]));

const input = path.join(process.env.WB_ROOT, process.env.WB_CASE ?? ''); // if it is a script, it is new in each run

function memo(make) {
  const known = new Map();
  return key => ((key !== input && known.has(key)) || known.set(key, make(key))) && known.get(key);
}

const textOf = memo(file => readFileSync(rewritten.get(file) ?? file, 'utf8').replace(/^\uFEFF/, ''));
const isOwn = file => file.startsWith(`${process.env.WB_ROOT}/`) && /\.[cm]?js$/.test(file);
const requireFrom = memo(file => Module.createRequire(file));
const resolverFrom = memo(file => memo(name => requireFrom(file).resolve(name)));
const typeOf = memo(folder => {
  const manifest = path.join(folder, 'package.json');
  if (fs.existsSync(manifest)) return JSON.parse(readFileSync(manifest, 'utf8')).type;
  return folder === '/' ? undefined : typeOf(path.dirname(folder));
});
// Since Node 22.12 and 20.19, a script with no declared type is a module if it parses only as one.
const isDetected = memo(file => {
  try {
    if (process.features.require_module) compiled(file);
    return false;
  } catch (error) {
    return /import statement|token 'export'|import\.meta|await is only valid|already been declared/.test(error.message);
  }
});

function isModule(file) {
  if (!file.endsWith('.js')) return file.endsWith('.mjs');
  const type = typeOf(path.dirname(file));
  return type ? type === 'module' : isDetected(file);
}

let current;
const compiled = memo(file => vm.compileFunction(textOf(file), ['exports', 'require', 'module', '__filename', '__dirname'], {
  filename: file,
  importModuleDynamically: name => current.evaluated(name, file),
}));

class Loader {
  #scripts = new Map();
  #modules = new Map();

  run(main) {
    current = this;
    return isModule(main) ? this.evaluated(main, main) : this.#required(main);
  }

  async evaluated(name, parent) {
    const module = await this.#imported(name, parent);
    if (module.status === 'unlinked') await module.link((inner, from) => this.#imported(inner, from.identifier));
    await module.evaluate();
    return module;
  }

  #required(file) {
    if (!this.#scripts.has(file)) {
      const module = { id: file, filename: file, exports: {} }, plain = requireFrom(file);
      this.#scripts.set(file, module);
      module.require = Object.assign(name => {
        const found = resolverFrom(file)(name);
        return isOwn(found) && !isModule(found) ? this.#required(found) : plain(name);
      }, plain, { main: this.#scripts.values().next().value });
      compiled(file).call(module.exports, module.exports, module.require, module, file, path.dirname(file));
    }
    return this.#scripts.get(file).exports;
  }

  #imported(name, parent) {
    let file = name.startsWith('file:') ? fileURLToPath(name) : name;
    file = /^[./]/.test(file) ? path.resolve(path.dirname(parent), file) : resolverFrom(parent)(file);
    if (!this.#modules.has(file)) this.#modules.set(file, this.#made(file));
    return this.#modules.get(file);
  }

  async #made(file) {
    if (isOwn(file) && isModule(file)) {
      return new vm.SourceTextModule(textOf(file), {
        identifier: file,
        initializeImportMeta: meta => Object.assign(meta, { url: pathToFileURL(file).href, filename: file, dirname: path.dirname(file) }),
        importModuleDynamically: name => this.evaluated(name, file),
      });
    }
    const own = isOwn(file) && this.#required(file);
    const exported = own ? { ...own, default: own } : await foreign(file);
    return new vm.SyntheticModule(Object.keys(exported), function fill() {
      for (const [key, value] of Object.entries(exported)) this.setExport(key, value);
    });
  }
}

const foreign = memo(file => import(file));

// For a run that is not served: Node's own loaders, handed the rewritten text.
function hookNode(main) {
  const compile = Module.prototype._compile;
  Module.prototype._compile = function rewrittenCompile(text, file, ...rest) {
    return compile.call(this, rewritten.has(file) ? textOf(file) : text, file, ...rest);
  };
  if (main && isModule(main) && Module.register) {
    const byAddress = Object.fromEntries([...rewritten].map(([file, copy]) => [pathToFileURL(file).href, copy]));
    Module.register(pathToFileURL(path.join(__dirname, 'hooks.mjs')), { data: byAddress });
  }
}

module.exports = { Loader, hookNode, isOwn };
