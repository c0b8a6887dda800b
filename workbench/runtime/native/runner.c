/* Lives in the sandbox and runs the program once for each request on standard input.
 * Usage: runner 'SHELL LINE', with WB_INPUT (the input's path) and WB_FOLDER (a private folder).
 * With WB_AGENT, an agent inside the program keeps its time, and leaves coverage and probes in the file "notes".
 * Everything crosses the pipe, so the workbench never opens a file that the program could have replaced. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "shared.h"
#include "tidy.h"

enum { KEPT_STDOUT = 1 << 16, KEPT_NOTES = 4 << 20, KEPT_STDERR = 1 << 17 };
enum { FILE_LIMIT = 64 << 20, BUSY_MS = 500, REPORT_MS = 1000, START_MS = 10000, AGENT_GRACE_MS = 3000 };

struct reply {
    int32_t status;
    uint32_t timed_out, served, microseconds;
    uint64_t stdout_digest;
    uint32_t stdout_size, stderr_size, edge_count, comparison_count, probe_words, modules_size, arguments_size,
        notes_size, spoiled_size, unused;
};

static struct shared *shared;
static const char *line, *input_path;
static int out, err, notes = -1, orders = -1, replies = -1, cannot_serve;
static pid_t server_shell;
static cpu_set_t all_cores;

static int create(const char *name, int mode)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("WB_FOLDER"), name);
    return open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | mode, 0600);
}

static int readable(int fd, int milliseconds)
{
    return poll(&(struct pollfd){fd, POLLIN}, 1, milliseconds) > 0;
}

/* A fork that lands on another core costs a quarter more, for the wake-ups and the cold caches. */
static void keep_to_core(int core)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    sched_setaffinity(0, sizeof one, &one);
}

static pid_t start_shell(int server_orders, int server_replies)
{
    pid_t child = fork();
    if (child)
        return child;
    setpgid(0, 0);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
    dup2(open("/dev/null", O_RDONLY), 0);
    dup2(out, 1);
    dup2(err, 2);
    if (server_orders >= 0) {
        dup2(server_orders, ORDERS_FD);
        dup2(server_replies, REPLIES_FD);
        setenv("WB_SERVE", "1", 1);
        if (notes < 0)
            setenv("ASAN_OPTIONS", getenv("WB_SERVER_OPTIONS"), 1);
        setenv("LD_BIND_NOW", "1", 1); /* or every child would resolve the same symbols again */
    } else
        sched_setaffinity(0, sizeof all_cores, &all_cores);
    execl("/bin/sh", "sh", "-c", line, (char *)NULL);
    _exit(127);
}

static void stop_server(void)
{
    kill(-server_shell, SIGKILL);
    waitpid(server_shell, NULL, 0);
    close(orders);
    close(replies);
    orders = replies = -1;
    drop_server_files();
}

/* The shell line runs as far as the program's main, which then serves. */
static void start_server(void)
{
    int to[2], from[2];
    int32_t hello;
    if (pipe2(to, O_CLOEXEC) || pipe2(from, O_CLOEXEC))
        exit(1);
    server_shell = start_shell(to[0], from[1]);
    close(to[0]);
    close(from[1]);
    orders = to[1];
    replies = from[0];
    if (!readable(replies, START_MS) || read(replies, &hello, 4) != 4 || !adopt_server_files()) {
        stop_server();
        cannot_serve = 1;
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static int ended(pid_t child, int milliseconds, int *status)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    for (double end = now() + milliseconds; !waitpid(child, status, WNOHANG);) {
        if (now() > end)
            return 0;
        sigtimedwait(&children, NULL, &(struct timespec){0, 10 * 1000 * 1000});
    }
    return 1;
}

static void signal_program(int number)
{
    if (shared->pid > 1)
        kill(shared->pid, number);
}

/* On a time-out, SIGABRT makes the sanitizer print the stack: that is the sample of a hang. */
static void run_whole_line(struct reply *reply, int milliseconds)
{
    pid_t shell = start_shell(-1, -1);
    int done = ended(shell, milliseconds, &reply->status);
    if (!done) {
        reply->timed_out = 1;
        signal_program(SIGABRT);
        done = ended(shell, REPORT_MS, &reply->status);
    }
    kill(-shell, SIGKILL);
    if (!done)
        waitpid(shell, &reply->status, 0);
}

static int run_served(struct reply *reply, int milliseconds)
{
    if (write(orders, "next", 4) == 4 && !readable(replies, milliseconds)) {
        reply->timed_out = 1;
        signal_program(SIGABRT);
        if (!readable(replies, REPORT_MS))
            signal_program(SIGKILL);
    }
    if (readable(replies, REPORT_MS) && read(replies, &reply->status, 4) == 4)
        return reply->served = 1;
    stop_server();
    return 0;
}

/* The same file again, unless the last run has replaced it: making a file can cost a fifth of a run. */
static int input_file(void)
{
    static int fd = -1;
    static struct stat made;
    struct stat found;
    if (fd < 0 || lstat(input_path, &found) || found.st_ino != made.st_ino || found.st_mode != made.st_mode) {
        close(fd);
        remove_all(AT_FDCWD, input_path);
        fd = open(input_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
        fstat(fd, &made);
    }
    return fd;
}

static void lay_out(const struct request *request, const char *input)
{
    int fd = input_file();
    if (pwrite(fd, input, request->input_size, 0) != request->input_size || ftruncate(fd, request->input_size)
        || ftruncate(out, 0) || ftruncate(err, 0))
        exit(1);
    if (notes >= 0 && ftruncate(notes, 0))
        exit(1);
    for (uint32_t i = 0; i < shared->edge_count && i < EDGES; i++)
        memset(&shared->edges[shared->order[i] % EDGE_SLOTS], 0, sizeof shared->edges[0]);
    memset(shared->sites, 0, sizeof shared->sites);
    shared->pid = shared->edge_count = shared->comparison_count = shared->clock = shared->timed_out = 0;
    shared->request = *request;
}

static uint32_t at_most(uint64_t value, uint32_t limit) { return value < limit ? value : limit; }

/* Each edge with the order of magnitude of its count, in the order first reached. */
static uint32_t gather_edges(uint64_t *edges)
{
    uint32_t count = at_most(shared->edge_count, EDGES);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = shared->order[i] % EDGE_SLOTS, hits = shared->edges[slot].count;
        edges[i] = (uint64_t)shared->edges[slot].id << 8 | (hits < 4 ? hits : 33 - __builtin_clz(hits));
    }
    return count;
}

/* For each site reached: its number, hits, width and clock, then its kept hits in order. */
static uint32_t gather_probes(int64_t *words)
{
    int64_t *next = words;
    for (uint32_t site = 0; site < SITES; site++) {
        uint32_t hits = shared->sites[site].hits, width = at_most(shared->sites[site].width, VALUES);
        if (!hits)
            continue;
        *next++ = site, *next++ = hits, *next++ = width, *next++ = shared->sites[site].clock;
        for (uint32_t kept = 0; kept < at_most(hits, KEPT_HITS); kept++, next += width) {
            uint32_t hit = hits <= KEPT_HITS || kept < FIRST_HITS ? kept : hits - KEPT_HITS + kept;
            memcpy(next, shared->values[site][hit_slot(hit)], width * sizeof *next);
        }
    }
    return next - words;
}

static uint64_t digest(int fd)
{
    static unsigned char block[1 << 16];
    uint64_t hash = 0xcbf29ce484222325u;
    ssize_t size;
    for (off_t at = 0; (size = pread(fd, block, sizeof block, at)) > 0; at += size)
        for (ssize_t i = 0; i < size; i++)
            hash = (hash ^ block[i]) * 0x100000001b3u;
    return hash;
}

static void answer(struct reply *reply)
{
    static char stdout_start[KEPT_STDOUT], stderr_end[KEPT_STDERR], modules[sizeof shared->modules], noted[KEPT_NOTES];
    static uint64_t edges[EDGES];
    static int64_t probes[SITES * (4 + KEPT_HITS * VALUES)];
    off_t printed = lseek(err, 0, SEEK_END);
    reply->stdout_digest = digest(out);
    reply->stdout_size = pread(out, stdout_start, KEPT_STDOUT, 0);
    reply->notes_size = notes < 0 ? 0 : pread(notes, noted, KEPT_NOTES, 0);
    reply->stderr_size = pread(err, stderr_end, KEPT_STDERR, printed - at_most(printed, KEPT_STDERR));
    reply->edge_count = gather_edges(edges);
    reply->comparison_count = at_most(shared->comparison_count, COMPARISONS);
    reply->probe_words = gather_probes(probes);
    for (int n = 0; n < MODULES && *shared->modules[n]; n++)
        reply->modules_size += sprintf(modules + reply->modules_size, "%.500s\n", shared->modules[n]);
    reply->arguments_size = at_most(shared->arguments_size, sizeof shared->arguments);
    reply->spoiled_size = spoiled_size;
    fwrite(reply, sizeof *reply, 1, stdout);
    fwrite(edges, sizeof *edges, reply->edge_count, stdout);
    fwrite(probes, sizeof *probes, reply->probe_words, stdout);
    fwrite(shared->comparisons, sizeof *shared->comparisons, reply->comparison_count, stdout);
    fwrite(stdout_start, 1, reply->stdout_size, stdout);
    fwrite(stderr_end, 1, reply->stderr_size, stdout);
    fwrite(modules, 1, reply->modules_size, stdout);
    fwrite(shared->arguments, 1, reply->arguments_size, stdout);
    fwrite(noted, 1, reply->notes_size, stdout);
    fwrite(spoiled, 1, spoiled_size, stdout);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    line = argv[1];
    input_path = getenv("WB_INPUT");
    mkdir(getenv("WB_FOLDER"), 0700);
    out = create("stdout", O_APPEND);
    err = create("stderr", O_APPEND);
    start_tidying();
    if (getenv("WB_AGENT"))
        notes = create("notes", O_APPEND);
    int memory = create("shared", 0);
    if (ftruncate(memory, sizeof *shared))
        return 1;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    sched_getaffinity(0, sizeof all_cores, &all_cores);
    if (notes < 0) /* a virtual machine compiles and collects on other threads */
        keep_to_core(atoi(getenv("WB_CORE")));
    personality(ADDR_NO_RANDOMIZE); /* so that pointers can be compared between runs */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){FILE_LIMIT, FILE_LIMIT});
    setvbuf(stdout, NULL, _IOFBF, 1 << 16);
    signal(SIGPIPE, SIG_IGN);
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);

    for (struct request request; fread(&request, sizeof request, 1, stdin);) {
        char *input = malloc(request.input_size + 1);
        if (fread(input, 1, request.input_size, stdin) != request.input_size)
            break;
        int serve = !(request.flags & WHOLE_LINE);
        if (!serve && server_has_files)
            stop_server();
        if (serve && orders < 0 && !cannot_serve) {
            lay_out(&request, input);
            start_server();
        }
        struct reply reply = {0};
        lay_out(&request, input);
        double started = now();
        int counts_cpu = request.milliseconds < SHORT_MS && shared->arguments_size; /* the program then stops itself */
        int wall = counts_cpu ? request.milliseconds * WALL_FACTOR + BUSY_MS : request.milliseconds;
        wall += notes < 0 ? 0 : AGENT_GRACE_MS;
        if (!serve || cannot_serve || !run_served(&reply, wall)) {
            lay_out(&request, input);
            run_whole_line(&reply, wall);
        }
        reply.microseconds = (now() - started) * 1000;
        reply.timed_out |= shared->timed_out;
        tidy();
        if (server_is_stale)
            stop_server();
        answer(&reply);
        free(input);
    }
    if (orders >= 0)
        stop_server();
    return 0;
}
