/* Timing and reporting for every benchmark, in C and C++. A benchmark prints one "name value"
 * line for each figure, which a person or report.py reads. */
#ifndef GW_BENCH_H
#define GW_BENCH_H

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* In seconds. */
static inline double bench_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The seconds that one call of `work` takes: the best of the batches that fit in BENCH_SECONDS
 * (0.2 unless set). Batches grow to a millisecond, so reading the clock does not count. */
static inline double bench_best(void (*work)(void *context), void *context) {
    const char *budget = getenv("BENCH_SECONDS");
    const double deadline = bench_now() + (budget ? strtod(budget, NULL) : 0.2);
    double best = INFINITY;
    size_t calls = 1;
    do {
        const double start = bench_now();
        for (size_t i = 0; i < calls; i++) work(context);
        const double taken = bench_now() - start;
        best = fmin(best, taken / (double)calls);
        if (taken < 1e-3) calls *= 2;
    } while (bench_now() < deadline);
    return best;
}

static inline void bench_figure(const char *name, double value) {
    printf("%s %.6g\n", name, value);
}

static inline void bench_time(double seconds) { bench_figure("microseconds", 1e6 * seconds); }

/* The time of so many floating-point operations, and their rate. */
static inline void bench_work(double seconds, double operations) {
    bench_time(seconds);
    bench_figure("gflops", 1e-9 * operations / seconds);
}

/* A result that all tools must agree on before their times count. */
static inline void bench_check(double value) { printf("check %.17g\n", value); }

/* Checks an array by one number that depends on every element and on its place. */
static inline void bench_check_all(size_t n, const double *values) {
    double sum = 0;
    for (size_t i = 0; i < n; i++) sum += values[i] * (2 + sin((double)i));
    bench_check(sum);
}

/* Ends the benchmark with `complaint` unless all is well. */
static inline void bench_require(bool well, const char *complaint) {
    if (well) return;
    fprintf(stderr, "%s\n", complaint ? complaint : "failed");
    exit(EXIT_FAILURE);
}

/* The most memory that the process has held so far. getrusage would count what its parent held. */
static inline double bench_peak_bytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    bench_require(status != NULL, "cannot read /proc/self/status");
    char line[256];
    double kilobytes = NAN;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0) kilobytes = strtod(line + 6, NULL);
    (void)fclose(status);
    return 1024 * kilobytes;
}

/* Zeroed, and aligned to a cache line as the peers' arrays are. */
static inline void *bench_array(size_t count, size_t size) {
    const size_t bytes = (count * size / 64 + 1) * 64;
    void *array = aligned_alloc(64, bytes);
    bench_require(array != NULL, "out of memory");
    return memset(array, 0, bytes);
}

/* Reads up to `most` positive sizes from text such as 64x784 or 2-4-1, and counts them; 0 if the
 * text is anything else. */
static inline size_t bench_sizes(const char *text, size_t most, size_t *sizes) {
    for (size_t n = 0; n < most && *text >= '1' && *text <= '9'; n++) {
        char *end;
        sizes[n] = strtoul(text, &end, 10);
        if (*end == '\0') return n + 1;
        text = end + 1;
    }
    return 0;
}

/* Whether `word` is among the program's arguments. */
static inline bool bench_asked(char *const *argv, const char *word) {
    while (*++argv)
        if (strcmp(*argv, word) == 0) return true;
    return false;
}

#endif
