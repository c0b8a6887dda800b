// Load one file of preferences, and check that no other object has changed.
const fs = require('fs');
const prefs = require('./prefs');

try {
  console.log(JSON.stringify(prefs.load(fs.readFileSync(process.argv[2], 'utf8'))));
} catch (error) {
  if (!(error instanceof SyntaxError)) throw error;
  console.log('not JSON');
}
for (const key in {}) throw new Error(`every object now has ${key}`);
