typedef struct {
    const char *next;
    const char *error;
} calc_t;

unsigned calc_eval(calc_t *c);
