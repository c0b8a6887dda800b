const { readFileSync } = require('fs');
const { sum, SumError } = require('./sums');

try {
  console.log(sum(readFileSync(process.argv[2], 'utf8')));
} catch (error) {
  if (!(error instanceof SumError)) throw error;
  console.log('refused');
}
