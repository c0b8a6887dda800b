#include "url.h"

#include <stdlib.h>
#include <string.h>

#define TRY(call)                 \
    do {                          \
        rc = (call);              \
        if (rc != URL_OK)         \
            goto cleanup;         \
    } while (0)

static url_error take_scheme(url *u, const char **text)
{
    const char *end = strstr(*text, "://");
    if (end == NULL)
        return URL_NO_SCHEME;
    u->scheme = strndup(*text, (size_t)(end - *text));
    *text = end + 3;
    return u->scheme ? URL_OK : URL_NO_MEMORY;
}

static url_error take_host(url *u, const char **text)
{
    size_t len = strcspn(*text, ":/\n");
    u->host = strndup(*text, len);
    if (u->host == NULL)
        return URL_NO_MEMORY;
    *text += len;
    if (**text == ':') {
        char *end;
        u->port = strtol(*text + 1, &end, 10);
        if (u->port < 1 || u->port > 65535) {
            free(u->host);
            return URL_BAD_PORT;
        }
        *text = end;
    }
    return URL_OK;
}

void url_clear(url *u)
{
    free(u->scheme);
    free(u->host);
    free(u->path);
    memset(u, 0, sizeof *u);
}

url_error url_parse(url *u, const char *text)
{
    url_error rc;

    memset(u, 0, sizeof *u);
    TRY(take_scheme(u, &text));
    TRY(take_host(u, &text));
    u->path = strndup(text, strcspn(text, "\n"));
    rc = u->path ? URL_OK : URL_NO_MEMORY;
cleanup:
    if (rc != URL_OK)
        url_clear(u);
    return rc;
}
