// CppAD on a scalar workload: its optimized tape, or with "record" a fresh tape each time.
#include <cppad/cppad.hpp>

using gw_node = CppAD::AD<double>;
#include "scalar_peer.h"

int main(int, char **argv) {
    const workload w = workload_asked(argv);
    CppAD::thread_alloc::hold_memory(true);
    CppAD::vector<gw_node> p(w.inputs), y(1);
    CppAD::vector<double> in(w.inputs), seed = {1.0};
    std::copy_n(w.in, w.inputs, in.data());
    CppAD::ADFun<double> tape;

    const auto record = [&] {
        std::copy_n(w.in, w.inputs, p.data());
        CppAD::Independent(p);
        y[0] = w.function(p.data(), w.size);
        tape.Dependent(p, y);
        tape.check_for_nan(false);
    };
    const auto sweep = [&] {
        w.out[0] = tape.Forward(0, in)[0];
        std::copy_n(tape.Reverse(1, seed).data(), w.inputs, w.out + 1);
    };

    if (bench_asked(argv, "record")) {
        check_and_time(w, [&] { record(), sweep(); });
        return 0;
    }
    record();
    tape.optimize();
    if (w.hessian)
        check_and_time(w, [&] { std::copy_n(tape.Hessian(in, seed).data(), w.results, w.out); });
    else
        check_and_time(w, sweep);
}
