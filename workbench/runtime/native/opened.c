/* Runs a shell line, and tells which of some files and folders it used.
 * Usage: opened LIST ANSWER 'SHELL LINE'. LIST has their names, each ended by a zero byte. ANSWER gets a letter for
 * each: y if the line opened, changed or replaced it or a file in it, and n if not. To list a folder is not to use it. */
#define _GNU_SOURCE
#include <errno.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

enum { USE = IN_OPEN | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF, POLL_MS = 10 };

static int events, count, *owners, watches; /* owners: for each watch, the number of its name */
static char *used;

static void fail(const char *what)
{
    fprintf(stderr, "workbench: cannot see which ignored files are needed (%s: %s).\n", what, strerror(errno));
    fprintf(stderr, "Raise the limits under /proc/sys/fs/inotify, or use a checkout without such files.\n");
    exit(125);
}

static int watch(const char *path, const struct stat *found, int kind, struct FTW *where)
{
    if (where->level && kind != FTW_D)
        return 0;
    int number = inotify_add_watch(events, path, USE | IN_DONT_FOLLOW);
    if (number < 0 && errno != EACCES)
        fail(path);
    if (number >= watches)
        owners = realloc(owners, (watches = 2 * number + 1) * sizeof *owners);
    if (number >= 0)
        owners[number] = count;
    return 0;
}

static void read_events(void)
{
    static char block[1 << 16] __attribute__((aligned(8)));
    for (ssize_t size; (size = read(events, block, sizeof block)) > 0;)
        for (char *at = block; at < block + size; at += sizeof(struct inotify_event) + ((struct inotify_event *)at)->len) {
            struct inotify_event *event = (struct inotify_event *)at;
            if (event->mask & IN_Q_OVERFLOW) {
                errno = ENOBUFS;
                fail("too many at once");
            }
            if (event->mask != (IN_OPEN | IN_ISDIR) && event->mask & USE) {
                used[owners[event->wd]] = 'y';
                inotify_rm_watch(events, event->wd);
            }
        }
}

int main(int argc, char **argv)
{
    FILE *list = fopen(argv[1], "re");
    events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (!list || events < 0)
        fail("starting");
    char *name = NULL;
    for (size_t room = 0; getdelim(&name, &room, 0, list) > 0; count++) {
        used = realloc(used, count + 1);
        used[count] = 'n';
        nftw(name, watch, 32, FTW_PHYS);
        read_events(); /* our own, from walking the folder */
    }
    pid_t shell = fork();
    if (!shell) {
        execl("/bin/sh", "sh", "-c", argv[3], (char *)NULL);
        _exit(127);
    }
    int status;
    while (!waitpid(shell, &status, WNOHANG)) {
        poll(&(struct pollfd){events, POLLIN}, 1, POLL_MS);
        read_events();
    }
    read_events();
    FILE *answer = fopen(argv[2], "w");
    if (!answer || fwrite(used, 1, count, answer) != (size_t)count || fclose(answer))
        fail(argv[2]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
