#include "query.h"

#include <stdlib.h>

struct cursor {
    const char *text;
    size_t size;
    size_t pos;
};

static int hex_digit(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    if (c >= 'a' && c <= 'f')
        return c - 'a' + 10;
    if (c >= 'A' && c <= 'F')
        return c - 'A' + 10;
    return -1;
}

/* The byte that two hex digits stand for, or -1. */
static int hex_byte(const char *digits)
{
    int high = hex_digit(digits[0]);
    int low = hex_digit(digits[1]);

    if (high < 0 || low < 0)
        return -1;
    return high * 16 + low;
}

/* Decode up to `stop` or the next '&'. Returns a new string, or NULL. */
static char *read_word(struct cursor *in, char stop)
{
    char *word = malloc(in->size - in->pos + 1);
    size_t length = 0;

    if (word == NULL)
        return NULL;
    while (in->pos < in->size) {
        int c = (unsigned char)in->text[in->pos];

        if (c == stop || c == '&')
            break;
        if (c == '%') {
            c = hex_byte(in->text + in->pos + 1);
            if (c <= 0)
                goto fail;
            in->pos += 2;
        } else if (c == '+') {
            c = ' ';
        }
        word[length++] = (char)c;
        in->pos++;
    }
    word[length] = '\0';
    return word;

fail:
    free(word);
    return NULL;
}

static int read_field(struct cursor *in, struct field *field)
{
    field->name = read_word(in, '=');
    if (field->name == NULL)
        return -1;
    if (in->pos < in->size && in->text[in->pos] == '=')
        in->pos++;
    field->value = read_word(in, '&');
    if (field->value == NULL)
        return -1;
    return 0;
}

int query_parse(const char *text, size_t size, struct field **fields)
{
    struct cursor in = { text, size, 0 };
    struct field **last = fields;

    *fields = NULL;
    while (in.pos < in.size) {
        *last = calloc(1, sizeof **last);
        if (*last == NULL || read_field(&in, *last) != 0) {
            query_free(*fields);
            *fields = NULL;
            return -1;
        }
        last = &(*last)->next;
        in.pos++; /* the '&' */
    }
    return 0;
}

void query_free(struct field *fields)
{
    while (fields != NULL) {
        struct field *next = fields->next;

        free(fields->name);
        free(fields->value);
        free(fields);
        fields = next;
    }
}
