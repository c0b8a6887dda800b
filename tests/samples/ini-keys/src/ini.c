#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define KEY_MAX 24

typedef enum { INI_OK, INI_ERR_SYNTAX, INI_ERR_TOO_LONG } ini_status;

static const char *const messages[] = {"ok", "syntax error", "key too long"};

static const char *skip_space(const char *p) {
  while (*p == ' ' || *p == '\t') p++;
  return p;
}

static ini_status scan_key(const char **cursor, char *key) {
  const char *p = *cursor;
  size_t n = 0;

  while (isalnum((unsigned char)p[n]) || p[n] == '_') n++;
  if (n == 0) return INI_ERR_SYNTAX;
  if (n > KEY_MAX) return INI_ERR_TOO_LONG;
  for (size_t i = 0; i < n; i++) key[i] = (char)tolower((unsigned char)p[i]);
  key[n] = '\0';
  *cursor = p + n;
  return INI_OK;
}

static ini_status parse_line(const char *p, char *section) {
  char key[KEY_MAX];
  int is_section = *p == '[';

  p = skip_space(p + is_section);
  ini_status status = scan_key(&p, key);
  if (status != INI_OK) return status;
  p = skip_space(p);
  if (*p != (is_section ? ']' : '=')) return INI_ERR_SYNTAX;
  if (is_section)
    strcpy(section, key);
  else
    printf("%s.%s=%s\n", section, key, skip_space(p + 1));
  return INI_OK;
}

int main(void) {
  char line[256], section[KEY_MAX] = "global";

  for (int number = 1; fgets(line, sizeof line, stdin); number++) {
    line[strcspn(line, ";\r\n")] = '\0';
    const char *start = skip_space(line);
    if (*start == '\0') continue;
    ini_status status = parse_line(start, section);
    if (status != INI_OK) {
      printf("line %d: %s\n", number, messages[status]);
      return 1;
    }
  }
  return 0;
}
