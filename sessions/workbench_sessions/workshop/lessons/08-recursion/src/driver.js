const { readFileSync } = require('fs');
const { sum, SumError } = require('./sums');

for (const line of readFileSync(process.argv[2], 'utf8').trim().split('\n')) {
  try {
    console.log(sum(line));
  } catch (error) {
    if (!(error instanceof SumError)) throw error;
    console.log('refused');
  }
}
