#include "scratch.h"

#include <ftw.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/number.h"
#include "system/linux_quota.h"

#define V1 "sys/fs/cgroup/cpu/"
#define V2 "sys/fs/cgroup/"

static const struct {
    const char *groups;
    const char *files[4][2];
    size_t cpus;
} systems[] = {
    {"0::/\n", {{V2 "cpu.max", "200000 100000\n"}}, 2},
    {"0::/\n", {{V2 "cpu.max", "150000 100000\n"}}, 2},
    {"0::/\n", {{V2 "cpu.max", "1000 50000\n"}}, 1},
    {"0::/\n", {{V2 "cpu.max", "max 100000\n"}}, SIZE_MAX},
    {"0::/pod/a:b\n",
     {{V2 "pod/a:b/cpu.max", "400000 100000\n"}, {V2 "pod/cpu.max", "300000 100000\n"}},
     3},
    {"0::/pod/a:b\n", {{V2 "pod/a:b/cpu.max", "4000 1000\n"}, {V2 "pod/cpu.max", "max 1000\n"}}, 4},
    {"4:cpuset:/other\n3:cpuacct,cpu:/job\n0::/\n",
     {{V1 "job/cpu.cfs_quota_us", "250000\n"},
      {V1 "job/cpu.cfs_period_us", "50000\n"},
      {V1 "other/cpu.cfs_quota_us", "1000\n"},
      {V1 "other/cpu.cfs_period_us", "1000\n"}},
     5},
    {"3:cpu,cpuacct:/docker/12ab\n",
     {{V1 "cpu.cfs_quota_us", "600000\n"}, {V1 "cpu.cfs_period_us", "100000\n"}},
     6},
    {"1:cpu:/\n",
     {{V1 "cpu.cfs_quota_us", "-1\n"}, {V1 "cpu.cfs_period_us", "100000\n"}},
     SIZE_MAX},
    {"", {{V2 "cpu.max", "200000 100000\n"}}, SIZE_MAX},
};

static void put_file(const char *root, const char *name, const char *text) {
    char path[200];
    gw_format(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place) {
    (void)file, (void)kind, (void)place;
    return remove(path);
}

START_TEST(the_least_quota_of_a_group_and_those_above_it_counts) {
    char root[] = "/tmp/gradweave-test-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(root));
    ck_assert_uint_eq(gw_cpu_quota(root), SIZE_MAX);
    put_file(root, "proc/self/cgroup", systems[_i].groups);
    for (size_t i = 0; i < GW_LENGTH(systems->files) && systems[_i].files[i][0]; i++)
        put_file(root, systems[_i].files[i][0], systems[_i].files[i][1]);
    ck_assert_uint_eq(gw_cpu_quota(root), systems[_i].cpus);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_least_quota_of_a_group_and_those_above_it_counts, 0,
                        GW_LENGTH(systems));
}
