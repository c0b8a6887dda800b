typedef enum { URL_OK, URL_NO_MEMORY, URL_NO_SCHEME, URL_BAD_PORT } url_error;

typedef struct {
    char *scheme, *host, *path;
    long port;
} url;

url_error url_parse(url *u, const char *text);
void url_clear(url *u);
