'use strict';

function assign(options, keys, value) {
  let node = options;
  for (const key of keys.slice(0, -1)) {
    if (!node[key] || typeof node[key] === 'string') {
      node[key] = {};
    }
    node = node[key];
  }
  Reflect.set(node, keys.at(-1), value);
}

exports.parse = function parse(text) {
  const options = {};
  for (const [, path, value] of text.matchAll(/^([\w.]{1,80})=(.*)$/gm)) {
    assign(options, path.split('.'), value);
  }
  return options;
};
