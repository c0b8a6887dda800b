/* Linked into the program under test: coverage, comparisons, probes, patch switches and the fork server.
 * It does nothing unless a runner started the program. It is not itself sanitized, so MemorySanitizer takes its
 * stack for uninitialised: once main has begun, what it hands to libc is static. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shared.h"

void *__asan_region_is_poisoned(const void *, size_t) __attribute__((weak));
const char *__asan_locate_address(void *, char *, size_t, void **, size_t *) __attribute__((weak));
intptr_t __msan_test_shadow(const volatile void *, size_t) __attribute__((weak));
void __sanitizer_report_error_summary(const char *) __attribute__((weak));
int __lsan_do_recoverable_leak_check(void) __attribute__((weak));
int __sanitizer_get_module_and_offset_for_pc(void *, char *, size_t, void **) __attribute__((weak));
int __sanitizer_install_malloc_and_free_hooks(void (*)(void *, size_t), void (*)(void *)) __attribute__((weak));

static struct shared *shared;
static uint32_t flags;
char __wb_switch[SWITCHES];
unsigned __wb_forced_probe;
long long __wb_forced_value;

/* ---- Coverage: an edge is its module's number and its offset, so it can be symbolized later. */

static struct { uintptr_t base, size; } modules[MODULES];

static int note_module(struct dl_phdr_info *info, size_t size, void *wanted)
{
    for (int i = 0; i < info->dlpi_phnum; i++) {
        uintptr_t end = info->dlpi_phdr[i].p_vaddr + info->dlpi_phdr[i].p_memsz;
        uintptr_t offset = (uintptr_t)wanted - info->dlpi_addr;
        if (info->dlpi_phdr[i].p_type != PT_LOAD || offset < info->dlpi_phdr[i].p_vaddr || offset >= end)
            continue;
        static char path[sizeof shared->modules[0]];
        memset(path, 0, sizeof path);
        int fd = open(*info->dlpi_name ? info->dlpi_name : "/proc/self/exe", O_PATH);
        char link[32];
        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        syscall(SYS_readlinkat, AT_FDCWD, link, path, sizeof path - 1);
        close(fd);
        int n = 0;
        while (n < MODULES - 1 && *shared->modules[n] && __builtin_memcmp(shared->modules[n], path, sizeof path))
            n++;
        memcpy(shared->modules[n], path, sizeof path);
        modules[n].base = info->dlpi_addr;
        modules[n].size = end;
        return 1;
    }
    return 0;
}

static uint32_t edge_id(uintptr_t pc)
{
    for (int tries = 0; tries < 2; tries++) {
        for (uint32_t n = 0; n < MODULES; n++)
            if (pc - modules[n].base < modules[n].size)
                return n << OFFSET_BITS | (uint32_t)(pc - modules[n].base);
        int saved = errno;
        dl_iterate_phdr(note_module, (void *)pc);
        errno = saved;
    }
    return 1;
}

void __sanitizer_cov_trace_pc(void)
{
    if (!shared)
        return;
    uint32_t id = edge_id((uintptr_t)__builtin_return_address(0));
    /* Neighbours in the code are neighbours in the table, so a run touches few pages. */
    uint32_t slot = (id >> 4) % EDGE_SLOTS;
    while (shared->edges[slot].id != id) {
        if (!shared->edges[slot].id) {
            if (shared->edge_count >= EDGES)
                return;
            shared->edges[slot].id = id;
            shared->order[shared->edge_count++] = slot;
            break;
        }
        slot = (slot + 1) % EDGE_SLOTS;
    }
    shared->edges[slot].count++;
}

/* ---- Comparisons: their operands tell the mutator which values the program looks for. */

static void compared(void *pc, const void *left, size_t left_size, const void *right, size_t right_size)
{
    static uint8_t seen[1 << 14]; /* a few from each place, or one loop would fill the table */
    uint8_t *times = &seen[(uintptr_t)pc % sizeof seen];
    if (*times >= 3 || shared->comparison_count >= COMPARISONS)
        return;
    ++*times;
    struct comparison *next = &shared->comparisons[shared->comparison_count++];
    next->left.size = left_size < OPERAND ? left_size : OPERAND;
    next->right.size = right_size < OPERAND ? right_size : OPERAND;
    for (int i = 0; i < OPERAND; i++) { /* not memcpy, which the sanitizer would check */
        next->left.bytes[i] = i < next->left.size ? ((const volatile uint8_t *)left)[i] : 0;
        next->right.bytes[i] = i < next->right.size ? ((const volatile uint8_t *)right)[i] : 0;
    }
}

#define COMPARE(name, type)                                                           \
    void __sanitizer_cov_trace_##name(type left, type right)                          \
    {                                                                                 \
        if (flags & WANT_COMPARISONS && left != right)                                \
            compared(__builtin_return_address(0), &left, sizeof left, &right, sizeof right); \
    }
COMPARE(cmp1, uint8_t) COMPARE(cmp2, uint16_t) COMPARE(cmp4, uint32_t) COMPARE(cmp8, uint64_t)
COMPARE(const_cmp1, uint8_t) COMPARE(const_cmp2, uint16_t) COMPARE(const_cmp4, uint32_t) COMPARE(const_cmp8, uint64_t)
void __sanitizer_cov_trace_cmpf(float left, float right) {}
void __sanitizer_cov_trace_cmpd(double left, double right) {}

void __sanitizer_cov_trace_switch(uint64_t value, uint64_t *cases)
{
    if (flags & WANT_COMPARISONS)
        for (uint64_t i = 0; i < cases[0] && i < 32; i++)
            compared((char *)__builtin_return_address(0) + i * 131, &cases[2 + i], cases[1] / 8, &value, cases[1] / 8);
}

static size_t bounded_length(const volatile char *text, size_t most)
{
    size_t length = 0;
    while (length < most && length < OPERAND && text[length])
        length++;
    return length;
}

void __sanitizer_weak_hook_memcmp(void *pc, const void *left, const void *right, size_t size, int result)
{
    if (flags & WANT_COMPARISONS && result)
        compared(pc, left, size, right, size);
}

void __sanitizer_weak_hook_strncmp(void *pc, const char *left, const char *right, size_t most, int result)
{
    if (flags & WANT_COMPARISONS && result)
        compared(pc, left, bounded_length(left, most), right, bounded_length(right, most));
}

void __sanitizer_weak_hook_strcmp(void *pc, const char *left, const char *right, int result)
{
    __sanitizer_weak_hook_strncmp(pc, left, right, OPERAND, result);
}

/* ---- Probes. A probe must not fault, so every address is checked before it is read. */

static __thread int64_t *row __attribute__((tls_model("initial-exec")));
static __thread unsigned row_site __attribute__((tls_model("initial-exec")));

int __wb_site(unsigned site, unsigned width)
{
    if (!(flags & WANT_PROBES) || shared->sites[site].closed)
        return 0;
    row_site = site;
    shared->sites[site].width = width;
    shared->sites[site].clock = ++shared->clock;
    row = shared->values[site][hit_slot(shared->sites[site].hits++)];
    (void)*(volatile int64_t *)row; /* a read maps sixteen pages into a new child, and a write only one */
    return 1;
}

static int mapped(uintptr_t address)
{
    static uintptr_t known[256];
    uintptr_t page = address >> 12;
    if (!page)
        return 0;
    if (known[page % 256] == page)
        return 1;
    /* The kernel reads the new mask before it looks at the invalid `how`. */
    int saved = errno;
    int readable = syscall(SYS_rt_sigprocmask, -1, page << 12, NULL, 8) == -1 && errno != EFAULT;
    errno = saved;
    if (readable)
        known[page % 256] = page;
    return readable;
}

int __wb_readable(const volatile void *address, unsigned long size)
{
    return mapped((uintptr_t)address) && mapped((uintptr_t)address + size - 1)
        && !(__asan_region_is_poisoned && __asan_region_is_poisoned((const void *)address, size))
        && !(__msan_test_shadow && __msan_test_shadow(address, size) >= 0);
}

/* A run that forces this probe records each address as its place in its object; see c/spelling.py. */
#define LOCATING 0xffffffffu

static int64_t recorded(int64_t word)
{
    if (__wb_forced_probe != LOCATING)
        return word;
    static char name[1];
    void *start = NULL;
    size_t size = 0;
    if (__asan_locate_address && mapped(word))
        __asan_locate_address((void *)word, name, sizeof name, &start, &size);
    if (!start || size >> 30)
        return UNREADABLE;
    int64_t is_gone = size && __asan_region_is_poisoned(start, 1);
    return is_gone << 62 | (int64_t)size << 32 | (uint32_t)(word - (int64_t)start);
}

void __wb_value(long long value) { *row++ = recorded(value); }
void __wb_unreadable(void) { *row++ = UNREADABLE; }

/* A run can survive a value out of range. That hit is kept as the site's last, or later ones would push it out. */
void __wb_in_range(int holds)
{
    *row++ = holds;
    shared->sites[row_site].closed |= !holds;
}

void __wb_load(const volatile void *at, unsigned long size, int is_signed)
{
    if (!__wb_readable(at, size))
        *row++ = UNREADABLE;
    else if (size == 1)
        *row++ = is_signed ? *(int8_t *)at : *(uint8_t *)at;
    else if (size == 2)
        *row++ = is_signed ? *(int16_t *)at : *(uint16_t *)at;
    else if (size == 4)
        *row++ = is_signed ? (int64_t)*(int32_t *)at : (int64_t)*(uint32_t *)at;
    else
        *row++ = recorded(*(int64_t *)at);
}

void __wb_length(const volatile void *text)
{
    int64_t length = 0;
    for (const volatile char *at = text; __wb_readable(at, 1); at++, length++)
        if (!*at)
            return __wb_value(length);
    __wb_unreadable();
}

/* ---- Starting a run. */

static int open_in_folder(const char *name, int mode)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("WB_FOLDER"), name);
    return open(path, mode);
}

static void redirect(int from, int to)
{
    dup2(from, to);
    close(from);
}

static int is_input(const struct stat *file)
{
    struct stat input;
    return !stat(getenv("WB_INPUT"), &input) && input.st_ino == file->st_ino && input.st_dev == file->st_dev;
}

/* AddressSanitizer copies each line that it prints into a 64 KiB buffer and pads the rest, byte by byte. That is a
 * fifth of the cost of a failing run, and nothing once the buffer is full. */
static void fill_report_buffer(void)
{
    char filler[1 << 13] = "";
    int standard_error = dup(2);
    redirect(open("/dev/null", O_WRONLY), 2);
    memset(filler, ' ', sizeof filler - 1);
    for (int i = 0; i < 8 && __sanitizer_report_error_summary; i++)
        __sanitizer_report_error_summary(filler);
    redirect(standard_error, 2);
}

/* Returns in each child. A program that does not read the input itself cannot be served, and runs as it is. */
static void serve(int argc, char **argv)
{
    struct stat standard_input;
    int on_stdin = !fstat(0, &standard_input) && is_input(&standard_input), named = 0;
    for (int i = 1; i < argc; i++)
        named |= strstr(argv[i], getenv("WB_INPUT")) != NULL;
    int32_t reply = getpid();
    if (!(on_stdin || named) || write(REPLIES_FD, &reply, 4) != 4)
        return;
    unsetenv("WB_SERVE");
    fflush(NULL);
    /* Has the sanitizer list the modules now, and not again in each report. */
    if (__sanitizer_get_module_and_offset_for_pc)
        __sanitizer_get_module_and_offset_for_pc(serve, (char[256]){0}, 256, &(void *){0});
    fill_report_buffer();
    while (read(ORDERS_FD, &reply, 4) == 4) {
        pid_t child = fork();
        if (!child) {
            close(ORDERS_FD);
            close(REPLIES_FD);
            setpgid(0, 0);
            if (on_stdin)
                redirect(open(getenv("WB_INPUT"), O_RDONLY), 0);
            redirect(open_in_folder("stdout", O_WRONLY | O_APPEND), 1);
            return;
        }
        waitpid(child, &reply, 0);
        kill(-child, SIGKILL);
        if (write(REPLIES_FD, &reply, 4) != 4)
            break;
    }
    _exit(0);
}

/* What a debugger needs to start the program as the shell line did: the folder, then each argument. */
static void note_arguments(int argc, char **argv)
{
    char *at = shared->arguments, *end = at + sizeof shared->arguments;
    if (shared->arguments_size || !getcwd(at, end - at))
        return;
    at += strlen(at) + 1;
    for (int i = 1; i < argc && strlen(argv[i]) < (size_t)(end - at); i++)
        at = stpcpy(at, argv[i]) + 1;
    shared->arguments_size = at - shared->arguments;
}

/* The sum of the addresses that the run has allocated and not freed. A leak check costs more than the
 * rest of a run, and is not needed if all that is left are the standard streams' buffers. The sum is kept
 * negated: else, with one block left, it would be a pointer to that block and hide its leak. */
static uintptr_t live;
static void allocated(void *block, size_t size) { __atomic_sub_fetch(&live, (uintptr_t)block, __ATOMIC_RELAXED); }
static void freed(void *block) { __atomic_add_fetch(&live, (uintptr_t)block, __ATOMIC_RELAXED); }

/* The leak check takes any word on the stack for a pointer, even one left there by a function that has returned. */
static __attribute__((noinline)) void wipe_dead_stack(void)
{
    volatile uintptr_t words[2048];
    for (size_t i = 0; flags & WANT_LEAKS && i < sizeof words / sizeof *words; i++)
        words[i] = 0;
}

/* The check at exit would change the exit status and drop buffered output; this one only reports. */
static void check_leaks(void)
{
    static struct itimerval off;
    setitimer(ITIMER_PROF, &off, NULL);
    uintptr_t buffers = (uintptr_t)stdin->_IO_buf_base + (uintptr_t)stdout->_IO_buf_base;
    if (flags & WANT_LEAKS && __lsan_do_recoverable_leak_check && -live != buffers) {
        wipe_dead_stack();
        __lsan_do_recoverable_leak_check();
    }
}

static void out_of_time(int number)
{
    shared->timed_out = 1;
    abort();
}

/* A search's short time-outs count CPU time, so that a busy machine does not look like a hang. */
static void limit_cpu(uint32_t milliseconds)
{
    signal(SIGPROF, out_of_time);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, milliseconds * 1000}}, NULL);
}

typedef int (*main_function)(int, char **, char **);
static main_function real_main;

static int enter(int argc, char **argv, char **environment)
{
    int fd = open_in_folder("shared", O_RDWR);
    void *memory = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (memory != MAP_FAILED) {
        shared = memory;
        edge_id((uintptr_t)real_main); /* so that the first module is the program */
        note_arguments(argc, argv);
        redirect(open_in_folder("stderr", O_WRONLY | O_APPEND), 2); /* a run command may throw reports away */
        if (getenv("WB_SERVE"))
            serve(argc, argv);
        shared->pid = getpid();
        flags = shared->request.flags;
        if (flags & WANT_LEAKS && __sanitizer_install_malloc_and_free_hooks)
            __sanitizer_install_malloc_and_free_hooks(allocated, freed);
        if (shared->request.milliseconds < SHORT_MS)
            limit_cpu(shared->request.milliseconds);
        __wb_forced_probe = shared->request.forced_probe;
        __wb_forced_value = shared->request.forced_value;
        for (int i = 0; i < CHOICES; i++)
            __wb_switch[shared->request.choices[i] % SWITCHES] = 1;
    }
    errno = 0;
    int status = real_main(argc, argv, environment);
    wipe_dead_stack();
    exit(status);
}

/* Forking just before main, not in a constructor, pays for the program's own constructors once. */
int __libc_start_main(main_function main, int argc, char **argv, void *init, void *fini, void *rtld_fini, void *stack)
{
    int (*next)(main_function, int, char **, void *, void *, void *, void *) = dlsym(RTLD_NEXT, "__libc_start_main");
    real_main = main;
    if (getenv("WB_FOLDER"))
        atexit(check_leaks); /* first, so that it runs after the program's own handlers and destructors */
    return next(getenv("WB_FOLDER") ? enter : main, argc, argv, init, fini, rtld_fini, stack);
}
