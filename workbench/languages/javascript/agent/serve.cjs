// Takes over before the main script starts, and runs it again for each of the runner's orders.
'use strict';
const { closeSync, openSync, readSync, readlinkSync, writeSync } = require('node:fs');
const Module = require('node:module');
const { isMainThread } = require('node:worker_threads');
const { Loader, hookNode, isOwn } = require('./loader.cjs');
const { agent } = require('./notes.cjs');

const ORDERS = 198, REPLIES = 199; // see runtime/native/shared.h
const FRAMES = 48; // enough to see a recursion's cycle
const MOST_RUNS = 3000; // Node never frees an ES module

function complain(error) {
  writeSync(2, `\n${error?.stack ?? `Error: ${error}\n    at thrown (node:internal/main:1:1)`}\n\nNode.js ${process.version}\n`);
}

// Such as BigInt with its prototype, and JSON. One behind a getter is left alone, since asking for it would load it.
function classesAndNamespaces() {
  const named = Object.entries(Object.getOwnPropertyDescriptors(globalThis)).filter(([name]) => /^[A-Z]/.test(name));
  return named.flatMap(([, { value }]) => [value, value?.prototype]).filter(one => Object(one) === one);
}

// Runs share one realm, so what one of them has added to it or replaced is put back.
function keeper() {
  const kept = [...classesAndNamespaces(), globalThis].map(object => [object, new Map(
    Reflect.ownKeys(object).map(key => [key, Reflect.getOwnPropertyDescriptor(object, key)]))]);
  return () => kept.forEach(([object, known]) => {
    const keys = Reflect.ownKeys(object);
    if (keys.length !== known.size) keys.forEach(key => known.has(key) || Reflect.deleteProperty(object, key));
    if (object === globalThis) return;
    known.forEach((old, key) => {
      if (old.writable && object[key] !== old.value) Reflect.defineProperty(object, key, old);
    });
  });
}

function serve(main) {
  const exit = process.reallyExit.bind(process), restore = keeper(), word = Buffer.alloc(4), argv = [...process.argv];
  const leaving = Symbol('process.exit'), input = readlinkSync('/proc/self/fd/0');
  let runs = 0;

  function next() {
    if (runs++ === MOST_RUNS || !readSync(ORDERS, word, 0, 4)) exit(0);
    closeSync(0), openSync(input, 'r');
    process.argv = [...argv];
    process.exitCode = undefined;
    setImmediate(() => {
      agent.start(runs <= 2);
      new Loader().run(main);
    });
  }

  function end(error, failed) {
    restore();
    failed = agent.timedOut || (failed && error !== leaving);
    if (failed) complain(agent.timedOut ?? error);
    agent.write();
    word.writeInt32LE((failed ? 1 : process.exitCode ?? 0) << 8);
    writeSync(REPLIES, word);
    // A timer or a request that is left over would run in the next run.
    if (process.getActiveResourcesInfo().some(name => name !== 'Immediate')) exit(0);
    next();
  }

  process.exit = code => {
    process.exitCode = code ?? process.exitCode;
    throw leaving;
  };
  process.on('uncaughtException', error => end(error, true)).on('beforeExit', () => end());
  writeSync(REPLIES, word);
  next();
}

function mainScript() {
  try {
    return require.resolve(process.argv[1]);
  } catch {
    return ''; // such as `node --eval`
  }
}

Object.defineProperty(globalThis, '__wb', { value: agent });
Error.stackTraceLimit = FRAMES;
// Frames must name the script that ran: its map knows nothing of the calls that were added to it.
if (process.env.WB_MAPPED) process.setSourceMapsEnabled(false);
agent.start(true);
const main = isMainThread ? mainScript() : '';
if (process.env.WB_SERVE && isOwn(main) && !process.execArgv.includes('--test') && !process.env.NODE_TEST_CONTEXT) {
  delete process.env.WB_SERVE;
  Module.runMain = () => serve(main);
} else if (isMainThread) {
  hookNode(main);
  process.on('uncaughtExceptionMonitor', error => {
    if (error !== agent.timedOut && !error?.stack) complain(error);
  });
  process.on('exit', () => {
    if (agent.timedOut) complain(agent.timedOut);
    agent.write();
  });
}
