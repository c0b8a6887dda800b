'use strict';

exports.link = function link(name) {
  return `<a title="${name}">${name}</a>`;
};
