// ADOL-C on a scalar workload, taped once.
#include <adolc/adolc.h>

using gw_node = adouble;
#include "scalar_peer.h"

constexpr short tag = 1;

static void record(const workload &w, unsigned buffer) {
    trace_on(tag, 0, buffer, buffer, buffer, buffer);
    std::vector<gw_node> p(w.inputs);
    for (size_t i = 0; i < w.inputs; i++) p[i] <<= w.in[i];
    w.function(p.data(), w.size) >>= w.out[0];
    trace_off();
}

int main(int, char **argv) {
    const workload w = workload_asked(argv);
    const int n = static_cast<int>(w.inputs);

    // Buffers that are too small go to files, and ones that are too large slow each sweep.
    record(w, 1U << 24);
    size_t stats[STAT_SIZE];
    tapestats(tag, stats);
    removeTape(tag, ADOLC_REMOVE_COMPLETELY);
    record(w, 2 * static_cast<unsigned>(stats[NUM_LOCATIONS]) + 1024);

    if (w.hessian) {
        std::vector<double *> rows(n);
        for (int i = 0; i < n; i++) rows[i] = w.out + i * n;
        check_and_time(w, [&] {
            hessian2(tag, n, w.in, rows.data()); // all directions at once; the lower half only
            for (int i = 0; i < n; i++)
                for (int j = 0; j < i; j++) rows[j][i] = rows[i][j];
        });
        return 0;
    }
    check_and_time(w, [&] {
        double seed = 1;
        zos_forward(tag, 1, n, 1, w.in, w.out);
        fos_reverse(tag, 1, n, &seed, w.out + 1);
    });
}
