// Keeps a run's coverage, probed values and time. managed/notes.py reads what it writes.
'use strict';
const fs = require('node:fs');

const FIRST_HITS = 4, KEPT_HITS = 16, TEXT = 240, WANT_PROBES = 4;
// A run that has done little is slow for another reason, such as a busy machine, and gets longer.
const BUSY_TICKS = 50000, IDLE_MS = 2000, COLD_MS = 500;
const { stringify } = JSON, { now } = Date, { isArray } = Array, { isView } = ArrayBuffer;
const { openSync, readSync, writeSync } = fs;
const shared = openSync(`${process.env.WB_FOLDER}/shared`, 'r');
const notes = openSync(`${process.env.WB_FOLDER}/notes`, 'a');
let edges, sites, ticks, clock, deadline;

const agent = {
  probing: false,
  timedOut: null,

  start(cold) {
    const request = Buffer.alloc(8);
    readSync(shared, request, 0, 8, 0);
    agent.probing = (request.readUInt32LE(0) & WANT_PROBES) !== 0;
    agent.timedOut = null;
    deadline = now() + request.readUInt32LE(4) + (cold ? COLD_MS : 0);
    edges = new Map(), sites = new Map(), ticks = clock = 0;
  },

  write() {
    let text = 'E';
    edges.forEach((count, edge) => { text += ` ${edge} ${count}`; });
    const hits = [...sites.values()].flatMap(site => site.hits).sort((a, b) => a.clock - b.clock);
    writeSync(notes, `${text}\n${hits.map(hit => `V ${stringify(hit.row)}\n`).join('')}`);
  },

  edge(id) {
    edges.set(id, (edges.get(id) || 0) + 1);
    if ((++ticks & 255) === 0 && !agent.timedOut && now() > deadline + (ticks < BUSY_TICKS ? IDLE_MS : 0)) {
      agent.timedOut = new Error();
      agent.timedOut.stack = agent.timedOut.stack.replace('Error', 'WorkbenchTimeout');
    }
    if (agent.timedOut) throw agent.timedOut; // again and again, in case the program catches it
  },

  probe(number, ...reads) {
    if (!sites.has(number)) sites.set(number, { count: 0, hits: [] });
    const site = sites.get(number);
    agent.probing = false; // a getter that is read may pass a site itself
    try {
      site.hits.push({ clock: ++clock, row: [number, ++site.count, ...reads.map(read)] });
      if (site.hits.length > KEPT_HITS) site.hits.splice(FIRST_HITS, 1);
    } finally {
      agent.probing = true;
    }
  },
};

// What every part of a program shares, by name. A write to one of these is pollution.
const builtins = new Map();
for (const name of ['Object', 'Function', 'Array', 'String', 'Number', 'Boolean', 'RegExp', 'Date', 'Error', 'Map', 'Set']) {
  builtins.set(globalThis[name], name).set(globalThis[name].prototype, `${name}.prototype`);
}

const wellFormed = text => Buffer.from(text).toString(); // Node 18 has no toWellFormed

function read(expression) {
  try {
    const value = expression();
    if (value === null || value === undefined) return ['null', 0, String(value)];
    if (typeof value === 'boolean') return ['bool', +value, String(value)];
    if (Number.isSafeInteger(value)) return ['int', value, ''];
    if (typeof value === 'string') return ['string', value.length, wellFormed(value.slice(0, TEXT))];
    if (builtins.has(value)) return ['shared', 0, builtins.get(value)];
    if (isArray(value) || isView(value)) return ['sized', value.length ?? 0, value.constructor.name];
    if (typeof value === 'function') return ['object', 0, `[Function: ${value.name}]`];
    return ['object', 0, typeof value === 'object' ? `[${value.constructor?.name ?? 'Object'}]` : String(value)];
  } catch {
    return null;
  }
}

module.exports = { agent };
