'use strict';

class SumError extends Error {}

function readGroup(tokens) {
  let total = 0;
  while (tokens.at(-1) !== ')') {
    total += readItem(tokens);
  }
  tokens.pop();
  return total;
}

function readItem(tokens) {
  const token = tokens.pop();
  if (token === '(') {
    return readGroup(tokens);
  }
  if (!/^\d+$/.test(token)) {
    throw new SumError('a number is missing');
  }
  return Number(token);
}

function sum(text) {
  return readItem((text.match(/\d+|\S/g) ?? []).reverse());
}

module.exports = { sum, SumError };
