const { readFileSync } = require('fs');
const { parse } = require('./options');

console.log(JSON.stringify(parse(readFileSync(process.argv[2], 'utf8'))));
for (const key in {}) throw new Error(`every object now has ${key}`);
