// Stands in for a browser: it reads each link, and prints what a person would see.
const { readFileSync } = require('fs');
const { link } = require('./links');

const NAMED = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

function decoded(text) {
  return text.replace(/&(?:(amp|lt|gt|quot|apos)|#(\d{1,4})|#x([\da-fA-F]{1,4}));/g, (_, name, decimal, hex) =>
    name ? NAMED[name] : String.fromCharCode(decimal ? Number(decimal) : parseInt(hex, 16)));
}

for (const name of readFileSync(process.argv[2], 'utf8').split('\n').filter(Boolean)) {
  const found = /^<a title="([^"]*)">([^<]*)<\/a>$/.exec(link(name));
  if (!found) throw new Error(`${name} became markup`);
  console.log(`title: ${decoded(found[1])} | text: ${decoded(found[2])}`);
}
