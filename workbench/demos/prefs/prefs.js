'use strict';

const defaults = () => ({ theme: 'dark', editor: { tabs: 4, wrap: false } });

function isTable(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function merge(target, source) {
  for (const key of Object.keys(source)) {
    if (isTable(source[key]) && isTable(target[key])) {
      merge(target[key], source[key]);
    } else {
      target[key] = source[key];
    }
  }
  return target;
}

// The user's preferences, laid over the defaults.
exports.load = function load(text) {
  const own = JSON.parse(text);
  return merge(defaults(), isTable(own) ? own : {});
};
