/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Several vCPUs, and vCPUs that come and go. The machine boots with two. It has
 * room for four, as TCG starts no more vCPU threads in its life than that.
 */

#include <pthread.h>

#include "cases.h"
#include "counting.h"
#include "monitor.h"
#include "sampling.h"
#include "system.h"

#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"

enum { THREADS = 2, LOCKED_TURNS = 2000, LOCKED_OFFSET = 62 };

static const Cost mixed_turn = MIXED_TURN;
static pthread_barrier_t start_line;
static char shared_lines[128] __attribute__((aligned(64)));

/* With several vCPUs, TCG abandons such an atomic and runs it again alone. */
static void *count_on_cpu(void *cpu)
{
    static const Cost locked_turn = { 4, 1, 1, 1, 1 };
    uint64_t memory[8];

    move_to_cpu(GPOINTER_TO_INT(cpu));
    pthread_barrier_wait(&start_line);
    check_counts(lock_misaligned, locked_turn, LOCKED_TURNS, shared_lines);
    check_counts(mixed, mixed_turn, 1000000 + GPOINTER_TO_INT(cpu), memory);
    return NULL;
}

static void test_threads(const void *unused)
{
    GThread *threads[THREADS];
    uint32_t increments;

    pthread_barrier_init(&start_line, NULL, THREADS);
    for (int cpu = 0; cpu < THREADS; cpu++) {
        threads[cpu] = g_thread_new(NULL, count_on_cpu, GINT_TO_POINTER(cpu));
    }
    for (int cpu = 0; cpu < THREADS; cpu++) {
        g_thread_join(threads[cpu]);
    }
    memcpy(&increments, shared_lines + LOCKED_OFFSET, sizeof(increments));
    g_assert_cmpuint(increments, ==,
                     2 * batch_count() * THREADS * LOCKED_TURNS);
}

static void test_migration(const void *unused)
{
    enum { TURNS = 50 };
    static const Cost turn = { 8, 1, 1, 2, 1 };
    g_autoptr(Event) migrations =
        event_open(software_attr(PERF_COUNT_SW_CPU_MIGRATIONS), NULL);
    uint64_t cpu_mask = 1;

    check_counts(change_cpu, turn, TURNS, &cpu_mask);
    g_assert_cmpuint(event_read(migrations).count, ==,
                     2 * batch_count() * TURNS);
}

static void check_whole_pmu(int cpu)
{
    Mode mode = facts.max_precise ? MODE_MULTI_RECORD : MODE_INTERRUPT;
    uint64_t memory[8];

    move_to_cpu(cpu);
    check_counts(mixed, mixed_turn, 1000, memory);
    check_mode(mode, 400);
    /*
     * End on the layout of a CPU that has just been reset. When a CPU returns,
     * Linux still trusts its note of what it last wrote to PEBS_DATA_CFG.
     */
    check_sampling(without_registers(sampling_attr(INSTRUCTIONS, mode, PERIOD)),
                   (Plan) { INSTRUCTIONS, mode, LADDER_RUNGS });
    move_to_cpu(0);
}

/* Linux wakes the CPU with INIT. */
static void test_offline(const void *unused)
{
    check_whole_pmu(1);
    write_file(CPU1_ONLINE, "0");
    check_whole_pmu(0);
    write_file(CPU1_ONLINE, "1");
    check_whole_pmu(1);
}

/* QEMU lists the sockets from last to first. */
static JsonObject *query_second_socket(void)
{
    g_autoptr(JsonNode) answer = monitor_query("query-hotpluggable-cpus", "");
    JsonArray *sockets = json_node_get_array(answer);

    return json_object_ref(json_array_get_object_element(
        sockets, json_array_get_length(sockets) - 2));
}

static bool second_socket_is_empty(void)
{
    g_autoptr(JsonObject) socket = query_second_socket();

    return !json_object_has_member(socket, "qom-path");
}

static bool linux_has_second_cpu(void)
{
    return g_file_test(CPU1_ONLINE, G_FILE_TEST_EXISTS);
}

/* The run's time limit ends a wait in vain. */
static void await(bool (*condition)(void))
{
    while (!condition()) {
        g_usleep(10000);
    }
}

static void replace_second_cpu(void)
{
    g_autoptr(JsonObject) socket = query_second_socket();
    g_autofree char *old_cpu = g_strdup_printf(
        "'id': '%s'", json_object_get_string_member(socket, "qom-path"));
    g_autofree char *new_cpu = g_strdup_printf(
        "'driver': '%s', 'socket-id': 1, 'core-id': 0, 'thread-id': 0",
        json_object_get_string_member(socket, "type"));

    monitor_run("device_del", old_cpu);
    await(second_socket_is_empty);
    check_whole_pmu(0);
    monitor_run("device_add", new_cpu);
    await(linux_has_second_cpu);
    write_file(CPU1_ONLINE, "1");
    check_whole_pmu(1);
}

/*
 * Recent kernels take no CPU into a socket that was empty at boot, unless they
 * know the hypervisor. So out goes a CPU from the boot, and then a later one.
 */
static void test_hot_plug(const void *unused)
{
    replace_second_cpu();
    replace_second_cpu();
}

void add_cpu_cases(void)
{
    add_case("cpus", "threads-and-atomics", test_threads, NULL);
    add_case("cpus", "migration", test_migration, NULL);
    add_case("cpus", "offline", test_offline, NULL);
    add_case("cpus", "hot-plug", test_hot_plug, NULL);
}
