// The scalar workloads over another library's number type. Define gw_node as that type first.
#ifndef GW_BENCH_SCALAR_PEER_H
#define GW_BENCH_SCALAR_PEER_H

#include <vector>

// Each returns the library's own temporary, so that no copy lands on its tape.
template <class A, class B> auto gw_add(const A &a, const B &b) { return a + b; }
template <class A, class B> auto gw_sub(const A &a, const B &b) { return a - b; }
template <class A, class B> auto gw_mul(const A &a, const B &b) { return a * b; }
template <class A, class B> auto gw_div(const A &a, const B &b) { return a / b; }
template <class A> auto gw_scale(const A &x, double c) { return x * c; }
template <class A> auto gw_shift(const A &x, double c) { return x + c; }
template <class A> auto gw_square(const A &x) { return x * x; }
template <class A> auto gw_sin(const A &x) { return sin(x); }
template <class A> auto gw_cos(const A &x) { return cos(x); }
template <class A> auto gw_tanh(const A &x) { return tanh(x); }
template <class A> auto gw_sigmoid(const A &x) { return 1.0 / (1.0 + exp(-x)); }

#include "scalar_workloads.h"

// `work` leaves its results in w.out.
template <class Work> void check_and_time(const workload &w, Work work) {
    work();
    workload_check(&w);
    bench_time(bench_best([](void *context) { (*static_cast<Work *>(context))(); }, &work));
}

#endif
