#define GAIN_STEPS 100

extern const short gain_table[GAIN_STEPS];
