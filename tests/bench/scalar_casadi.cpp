// CasADi on a scalar workload, through its calls that allocate nothing.
//   scalar_casadi WORKLOAD               its interpreter
//   scalar_casadi WORKLOAD source        prints its generated C
//   scalar_casadi WORKLOAD LIBRARY.so    that C, compiled
#include <casadi/casadi.hpp>
#include <dlfcn.h>

using gw_node = casadi::SX;
#include "scalar_peer.h"

static casadi::Function derive(const workload &w) {
    const gw_node p = gw_node::sym("p", w.inputs);
    const gw_node y = w.function(vertsplit(p).data(), w.size);
    const gw_node results = w.hessian ? hessian(y, p) : gw_node::vertcat({y, gradient(y, p)});
    return casadi::Function("workload", {p}, {densify(results)}, casadi::Dict{{"cse", true}});
}

int main(int argc, char **argv) {
    const workload w = workload_asked(argv);
    const casadi::Function function = derive(w);
    if (bench_asked(argv, "source")) {
        casadi::CodeGenerator generator("workload");
        generator.add(function);
        fputs(generator.dump().c_str(), stdout);
        return 0;
    }
    std::vector<const double *> in(function.sz_arg(), w.in);
    std::vector<double *> out(function.sz_res(), w.out);
    std::vector<casadi_int> integers(function.sz_iw());
    std::vector<double> reals(function.sz_w());
    const auto time = [&](const auto &call, int memory) {
        check_and_time(w,
                       [&] { call(in.data(), out.data(), integers.data(), reals.data(), memory); });
    };
    if (argc > 2) {
        void *library = dlopen(argv[2], RTLD_NOW);
        bench_require(library != nullptr, dlerror());
        time(reinterpret_cast<casadi::eval_t>(dlsym(library, "workload")), 0);
    } else {
        time(function, function.checkout());
    }
}
