#!/bin/sh
echo '#include "gains.h"'
echo 'const short gain_table[GAIN_STEPS] = {'
for step in $(seq 0 99); do echo "	$((step * step / 38)),"; done
echo '};'
