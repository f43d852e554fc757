/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tables of quantities, and of the codes that count them.
 */

#include "amd.h"
#include "events.h"
#include "intel.h"

#define QUANTITY(which, text, ...) \
    [VPMU_##which] = { .id = VPMU_##which, .name = text, __VA_ARGS__ }
#define LIST(...) __VA_ARGS__
#define LANE(lane) .weights[VPMU_LANE_##lane] = 1
#define MODEL(bits) .modelled = true, .outcomes = (bits)
#define OF_LOADS(miss) LIST(LANE(LOADS), MODEL(VPMU_OUT(miss)))
#define OF_STORES(miss) LIST(LANE(STORES), MODEL(VPMU_OUT_STORES(miss)))
#define OF_BOTH(miss) \
    LIST(LANE(LOADS), LANE(STORES), MODEL(VPMU_OUT_BOTH(miss)))
#define OF_FETCHES(outcome) \
    .weights[VPMU_LANE_BRANCHES] = VPMU_MAX_FETCH_LINES, \
    MODEL(VPMU_OUT(outcome))

/*
 * Branches cost most because guests compare reference cycles with the TSC over
 * a tight loop, even where those do not follow the TSC.
 */
#define PER_CYCLE(n) .modelled = true, .in_every_cycle = true, .weights = { \
    [VPMU_LANE_INSNS] = (n), [VPMU_LANE_LOADS] = (n),                       \
    [VPMU_LANE_BRANCHES] = 3 * (n)                                          \
}

const VPMUQuantity vpmu_quantities[VPMU_QUANTITIES] = {
    QUANTITY(INSTRUCTIONS, "instructions", LANE(INSNS)),
    QUANTITY(CYCLES, "cycles", PER_CYCLE(1), .aliases = "cpu-cycles"),
    QUANTITY(REF_CYCLES, "ref-cycles", PER_CYCLE(1), .aliases = "bus-cycles"),
    QUANTITY(BRANCHES, "branches", LANE(BRANCHES),
             .aliases = "branch-instructions+branch-loads"),
    QUANTITY(CONDITIONAL_BRANCHES, "conditional-branches", LANE(COND_BRANCHES)),
    QUANTITY(LOADS, "loads", LANE(LOADS),
             .aliases = "L1-dcache-loads+dTLB-loads"),
    QUANTITY(STORES, "stores", LANE(STORES),
             .aliases = "L1-dcache-stores+dTLB-stores"),
    QUANTITY(ACCESSES, "loads-and-stores", LANE(LOADS), LANE(STORES)),
    QUANTITY(SLOTS, "slots", PER_CYCLE(5)),
    QUANTITY(CACHE_REFERENCES, "cache-references", OF_LOADS(L2_MISS)),
    QUANTITY(CACHE_MISSES, "cache-misses", OF_LOADS(L3_MISS)),
    QUANTITY(BRANCH_MISSES, "branch-misses", .aliases = "branch-load-misses",
             LANE(BRANCHES), MODEL(VPMU_OUT(MISPREDICT))),
    QUANTITY(TAKEN_BRANCHES, "taken-branches", LANE(BRANCHES),
             .outcomes = VPMU_OUT_NEAR_TAKEN),
    QUANTITY(TAKEN_CONDITIONALS, "taken-conditionals", LANE(COND_BRANCHES),
             .outcomes = VPMU_OUT(CONDITIONAL)),
    QUANTITY(UNTAKEN_CONDITIONALS, "untaken-conditionals", LANE(COND_BRANCHES),
             .outcomes = VPMU_OUT(NOT_TAKEN)),
    QUANTITY(CALLS, "calls", LANE(BRANCHES),
             .outcomes = VPMU_OUT(CALL) | VPMU_OUT(INDIRECT_CALL)),
    QUANTITY(RETURNS, "returns", LANE(BRANCHES), .outcomes = VPMU_OUT(RETURN)),
    QUANTITY(L1D_MISSES, "L1-dcache-misses", OF_BOTH(L1_MISS)),
    QUANTITY(L1D_LOAD_MISSES, "L1-dcache-load-misses", OF_LOADS(L1_MISS)),
    QUANTITY(L1D_STORE_MISSES, "L1-dcache-store-misses", OF_STORES(L1_MISS)),
    /* An extra register picks the outcomes of these two. */
    QUANTITY(LLC_REQUESTS, "LLC-requests", OF_BOTH(L2_MISS),
             .aliases = "LLC-loads+LLC-load-misses+LLC-stores+"
                        "LLC-store-misses"),
    QUANTITY(SLOW_LOADS, "mem-loads", OF_LOADS(L1_MISS)),
    QUANTITY(DTLB_MISSES, "dTLB-misses", OF_BOTH(DTLB_MISS)),
    QUANTITY(DTLB_LOAD_MISSES, "dTLB-load-misses", OF_LOADS(DTLB_MISS)),
    QUANTITY(DTLB_STORE_MISSES, "dTLB-store-misses", OF_STORES(DTLB_MISS)),
    QUANTITY(L1I_LOADS, "L1-icache-loads", OF_FETCHES(FETCH)),
    QUANTITY(L1I_MISSES, "L1-icache-load-misses", OF_FETCHES(ICACHE_MISS)),
    QUANTITY(ITLB_MISSES, "iTLB-load-misses", OF_FETCHES(ITLB_MISS)),
    QUANTITY(L1_HITS, "L1-load-hits", OF_LOADS(L1_HIT)),
    QUANTITY(L2_HITS, "L2-load-hits", OF_LOADS(L2_HIT)),
    QUANTITY(L3_HITS, "L3-load-hits", OF_LOADS(L3_HIT)),
    /* Fill buffers, other cores and sockets, persistent memory: always zero. */
    QUANTITY(OTHER_SOURCE_LOADS, "other-source-loads", OF_LOADS(NEVER)),
};

static const VPMUQuantity six_slots = {
    .id = VPMU_SLOTS, .name = "slots", PER_CYCLE(6)
};

#define Q(which) (&vpmu_quantities[VPMU_##which])

/* A whole table: the given rows, and the architectural events. */
#define EVENTS(...) {                                                       \
    { 0x00c0, Q(INSTRUCTIONS) },        /* INST_RETIRED.ANY_P */            \
    { 0x00c4, Q(BRANCHES) },            /* BR_INST_RETIRED.ALL_BRANCHES */  \
    { CORE_CYCLES, Q(CYCLES), true },   /* CPU_CLK_UNHALTED.THREAD_P */     \
    { 0x013c, Q(REF_CYCLES), true },    /* CPU_CLK_UNHALTED.REF_XCLK */     \
    { 0x0300, Q(REF_CYCLES), true },    /* CPU_CLK_UNHALTED.REF_TSC */      \
    { 0x4f2e, Q(CACHE_REFERENCES), true },                                  \
    { 0x412e, Q(CACHE_MISSES), true },  /* LONGEST_LAT_CACHE.MISS */        \
    { 0x00c5, Q(BRANCH_MISSES) },       /* BR_MISP_RETIRED.ALL_BRANCHES */  \
    __VA_ARGS__                                                             \
    { }                                                                     \
}

/* The same, with MEM_INST_RETIRED.ALL_LOADS and .ALL_STORES. */
#define MEM_EVENTS(...) \
    EVENTS({ 0x81d0, Q(LOADS) }, { 0x82d0, Q(STORES) }, __VA_ARGS__)

#define OFFCORE(first, second) LIST(                                        \
    { first, Q(LLC_REQUESTS), true, VPMU_EXTRA_OFFCORE_RSP_0 },             \
    { second, Q(LLC_REQUESTS), true, VPMU_EXTRA_OFFCORE_RSP_1 }             \
)
#define LOAD_LATENCY(code) \
    { code, Q(SLOW_LOADS), false, VPMU_EXTRA_PEBS_LD_LAT }

/* A umask of MEM_LOAD_RETIRED (0xd1) or MEM_LOAD_L3_MISS_RETIRED (0xd3). */
#define SOURCE(code, which) \
    { code, Q(which), .first_version = VPMU_VERSION_WITH_LOAD_SOURCES }
#define NO_SOURCE(code) SOURCE(code, OTHER_SOURCE_LOADS)

#define BIG_CORE_SOURCES LIST(                                              \
    SOURCE(0x01d1, L1_HITS), SOURCE(0x02d1, L2_HITS),                       \
    SOURCE(0x04d1, L3_HITS), NO_SOURCE(0x40d1), NO_SOURCE(0x80d1),          \
    SOURCE(0x01d3, CACHE_MISSES), SOURCE(0x03d3, CACHE_MISSES),             \
    NO_SOURCE(0x02d3), NO_SOURCE(0x04d3), NO_SOURCE(0x08d3),                \
    NO_SOURCE(0x0cd3), NO_SOURCE(0x10d3), NO_SOURCE(0x20d3)                 \
)

#define GOLDMONT_SOURCES LIST(                                              \
    SOURCE(0x01d1, L1_HITS), SOURCE(0x02d1, L2_HITS),                       \
    SOURCE(0x10d1, CACHE_REFERENCES), SOURCE(0x80d1, CACHE_MISSES),         \
    NO_SOURCE(0x20d1), NO_SOURCE(0x40d1)                                    \
)

#define CRESTMONT_SOURCES LIST(                                             \
    SOURCE(0x01d1, L1_HITS), SOURCE(0x02d1, L2_HITS),                       \
    SOURCE(0x1cd1, L3_HITS), SOURCE(0x40d1, L1D_LOAD_MISSES),               \
    SOURCE(0x80d1, CACHE_REFERENCES), SOURCE(0x01d3, CACHE_MISSES),         \
    NO_SOURCE(0x20d1)                                                       \
)

/* BR_INST_RETIRED, BR_MISP_RETIRED, and MEM_LOAD_RETIRED's misses. */
#define BIG_CORE_EVENTS LIST(                                               \
    { 0x02c4, Q(CALLS) }, { 0x08c4, Q(RETURNS) },                           \
    { 0x20c4, Q(TAKEN_BRANCHES) }, { 0x04c5, Q(BRANCH_MISSES) },            \
    { 0x10c4, Q(UNTAKEN_CONDITIONALS) },                                    \
    { 0x08d1, Q(L1D_LOAD_MISSES) }, { 0x10d1, Q(CACHE_REFERENCES) },        \
    { 0x20d1, Q(CACHE_MISSES) }, { 0x0151, Q(L1D_MISSES), true },           \
    LOAD_LATENCY(0x01cd), { 0x02cd, Q(STORES) }, BIG_CORE_SOURCES           \
)

/* The codes below that have no name are those of Linux's cache tables. */
#define SKYLAKE_MISSES LIST(                                                \
    { 0x0283, Q(L1I_MISSES), true },                                        \
    { 0x0e08, Q(DTLB_LOAD_MISSES), true },                                  \
    { 0x0e49, Q(DTLB_STORE_MISSES), true },                                 \
    { 0x0e85, Q(ITLB_MISSES), true }, OFFCORE(0x01b7, 0x01bb)               \
)

#define ATOM_EVENTS LIST(                                                   \
    { 0x0380, Q(L1I_LOADS), true }, { 0x0280, Q(L1I_MISSES), true },        \
    { 0x0e08, Q(DTLB_LOAD_MISSES), true },                                  \
    { 0x0e49, Q(DTLB_STORE_MISSES), true },                                 \
    { 0x0481, Q(ITLB_MISSES), true }, { 0x08d1, Q(L1D_LOAD_MISSES) },       \
    { 0xf9c4, Q(CALLS) }, { 0xf7c4, Q(RETURNS) },                           \
    LOAD_LATENCY(0x05d0), { 0x06d0, Q(STORES) }, OFFCORE(0x01b7, 0x02b7)    \
)

#define ICELAKE_EVENTS(slots, ...) MEM_EVENTS(                              \
    { 0x01c0, Q(INSTRUCTIONS) },        /* INST_RETIRED.PREC_DIST */        \
    { 0x04c4, Q(BRANCHES) },            /* Linux's branch-loads */          \
    /* BR_INST_RETIRED.COND */                                              \
    { 0x11c4, Q(CONDITIONAL_BRANCHES) },                                    \
    { 0x01c4, Q(TAKEN_CONDITIONALS) },  /* .COND_TAKEN */                   \
    { 0x0400, slots },                  /* TOPDOWN.SLOTS */                 \
    BIG_CORE_EVENTS, __VA_ARGS__                                            \
)

const VPMUEvent vpmu_generic_events[] = EVENTS();

const VPMUEvent vpmu_core2_events[] = EVENTS(
    { 0x01c0, Q(LOADS), true },         /* INST_RETIRED.LOADS */
    { 0x02c0, Q(STORES), true },        /* INST_RETIRED.STORES */
    { 0x0f40, Q(LOADS), true }, { 0x0f41, Q(STORES), true },
    { 0x0140, Q(L1D_LOAD_MISSES), true }, { 0x0141, Q(L1D_STORE_MISSES), true },
    { 0x4f29, Q(CACHE_REFERENCES), true }, { 0x4129, Q(CACHE_MISSES), true },
    { 0x0080, Q(L1I_LOADS), true }, { 0x0081, Q(L1I_MISSES), true },
    { 0x0208, Q(DTLB_LOAD_MISSES), true }, { 0x1282, Q(ITLB_MISSES), true },
);

const VPMUEvent vpmu_nehalem_events[] = EVENTS(
    { 0x01c0, Q(INSTRUCTIONS) },        /* INST_RETIRED.ANY_P */
    { 0x04c4, Q(BRANCHES) },            /* BR_INST_RETIRED.ALL_BRANCHES */
    /* BR_INST_RETIRED.CONDITIONAL */
    { 0x01c4, Q(CONDITIONAL_BRANCHES) },
    { 0x010b, Q(LOADS) },               /* MEM_INST_RETIRED.LOADS */
    { 0x020b, Q(STORES) },              /* MEM_INST_RETIRED.STORES */
    { 0x02c4, Q(CALLS) }, { 0x03e8, Q(BRANCH_MISSES), true },
    { 0x0151, Q(L1D_MISSES), true }, { 0x0251, Q(L1D_STORE_MISSES), true },
    { 0x0380, Q(L1I_LOADS), true }, { 0x0280, Q(L1I_MISSES), true },
    { 0x0108, Q(DTLB_LOAD_MISSES), true }, { 0x010c, Q(DTLB_STORE_MISSES) },
    { 0x0185, Q(ITLB_MISSES), true },
    LOAD_LATENCY(0x100b), OFFCORE(0x01b7, 0x01bb),
);

const VPMUEvent vpmu_sandybridge_events[] = MEM_EVENTS(
    { 0x01c0, Q(INSTRUCTIONS) },        /* INST_RETIRED.PREC_DIST */
    { 0x108001c2, Q(CYCLES) },          /* UOPS_RETIRED.TOTAL_CYCLES */
    { 0x04c4, Q(BRANCHES) },            /* BR_INST_RETIRED.ALL_BRANCHES_PEBS */
    /* BR_INST_RETIRED.CONDITIONAL */
    { 0x01c4, Q(CONDITIONAL_BRANCHES) },
    BIG_CORE_EVENTS, SKYLAKE_MISSES,
    { 0x0280, Q(L1I_MISSES), true }, { 0x0851, Q(L1D_STORE_MISSES), true },
    { 0x0108, Q(DTLB_LOAD_MISSES), true },
    { 0x8108, Q(DTLB_LOAD_MISSES), true },
    { 0x0149, Q(DTLB_STORE_MISSES), true },
    { 0x0185, Q(ITLB_MISSES), true }, { 0x0285, Q(ITLB_MISSES), true },
);

const VPMUEvent vpmu_icelake_events[] = ICELAKE_EVENTS(Q(SLOTS),
    SKYLAKE_MISSES,
);

const VPMUEvent vpmu_sapphirerapids_events[] = ICELAKE_EVENTS(&six_slots,
    { 0xe124, Q(L1D_LOAD_MISSES) }, { 0xe424, Q(L1I_MISSES) },
    { 0x0e12, Q(DTLB_LOAD_MISSES) }, { 0x0e13, Q(DTLB_STORE_MISSES) },
    { 0x0e11, Q(ITLB_MISSES) }, OFFCORE(0x012a, 0x012b),
);

const VPMUEvent vpmu_knightslanding_events[] = EVENTS(
    /* BR_INST_RETIRED.JCC */
    { 0x7ec4, Q(CONDITIONAL_BRANCHES) },
    { 0x4004, Q(LOADS) },               /* MEM_UOPS_RETIRED.ALL_LOADS */
    { 0x8004, Q(STORES) },              /* MEM_UOPS_RETIRED.ALL_STORES */
    { 0x0104, Q(L1D_LOAD_MISSES) }, OFFCORE(0x01b7, 0x02b7),
    { 0x0380, Q(L1I_LOADS) }, { 0x0280, Q(L1I_MISSES) },
);

const VPMUEvent vpmu_goldmont_events[] = MEM_EVENTS(
    /* BR_INST_RETIRED.JCC */
    { 0x7ec4, Q(CONDITIONAL_BRANCHES) },
    ATOM_EVENTS, GOLDMONT_SOURCES,
);

const VPMUEvent vpmu_tremont_events[] = MEM_EVENTS(
    /* BR_INST_RETIRED.JCC */
    { 0x7ec4, Q(CONDITIONAL_BRANCHES) },
    /* QEMU's first Ice Lakes have this model number, and rr follows suit. */
    { 0x11c4, Q(CONDITIONAL_BRANCHES) },
    ATOM_EVENTS, GOLDMONT_SOURCES, SOURCE(0x04d1, L3_HITS),
);

const VPMUEvent vpmu_crestmont_events[] = MEM_EVENTS(
    /* BR_INST_RETIRED.COND */
    { 0x7ec4, Q(CONDITIONAL_BRANCHES) },
    ATOM_EVENTS, CRESTMONT_SOURCES,
);

const VPMUEvent vpmu_darkmont_events[] = MEM_EVENTS(
    /* BR_INST_RETIRED.COND */
    { 0x07c4, Q(CONDITIONAL_BRANCHES) },
    ATOM_EVENTS, CRESTMONT_SOURCES,
);

#define AMD_EVENTS(...) {                                                   \
    { 0x00c0, Q(INSTRUCTIONS) },                                            \
    { AMD_CYCLES, Q(CYCLES) },                                              \
    { 0x00c2, Q(BRANCHES) },                                                \
    { 0x00c3, Q(BRANCH_MISSES) },                                           \
    { 0x0040, Q(ACCESSES) },            /* Linux's L1-dcache-loads */       \
    { 0x00c4, Q(TAKEN_BRANCHES) }, { 0x00c8, Q(RETURNS) },                  \
    { 0x0080, Q(L1I_LOADS) }, { 0x0081, Q(L1I_MISSES) },                    \
    __VA_ARGS__                                                             \
    { }                                                                     \
}

const VPMUEvent vpmu_k8_events[] = AMD_EVENTS(
    { 0x077d, Q(CACHE_REFERENCES) },
    { 0x077e, Q(CACHE_MISSES) },
    { 0x0141, Q(L1D_MISSES) },
    { 0x037d, Q(CACHE_REFERENCES) }, { 0x037e, Q(CACHE_MISSES) },
    { 0x0746, Q(DTLB_MISSES) }, { 0x0385, Q(ITLB_MISSES) },
);

const VPMUEvent vpmu_zen_events[] = AMD_EVENTS(
    { 0x00d1, Q(CONDITIONAL_BRANCHES) },
    { 0x0129, Q(LOADS) },               /* ls_dispatch.ld_dispatch */
    { 0x0229, Q(STORES) },              /* ls_dispatch.store_dispatch */
    { 0x100000120, Q(REF_CYCLES) },     /* ls_not_halted_p0_cyc */
    { 0xff60, Q(CACHE_REFERENCES) },
    { 0x0964, Q(CACHE_MISSES) },
    { 0xc860, Q(L1D_MISSES) },
    { 0xf045, Q(DTLB_MISSES) }, { 0xff85, Q(ITLB_MISSES) },
);

/*
 * The codes that Linux programs for perf's generic events, where they count
 * another quantity than the one of that name.  The first row that fits applies.
 */
static const struct {
    const VPMUEvent *events;    /* NULL for every table */
    const char *name;
    uint64_t code;
} generic_codes[] = {
    { vpmu_core2_events, "LLC-loads", 0x4f29 },
    { vpmu_core2_events, "LLC-load-misses", 0x4129 },
    { vpmu_nehalem_events, "L1-dcache-load-misses", 0x0151 },
    { vpmu_sandybridge_events, "L1-dcache-load-misses", 0x0151 },
    { vpmu_icelake_events, "L1-dcache-load-misses", 0x0151 },
    { vpmu_k8_events, "L1-dcache-loads", 0x0040 },
    { vpmu_k8_events, "L1-dcache-load-misses", 0x0141 },
    { vpmu_k8_events, "LLC-loads", 0x037d },
    { vpmu_k8_events, "LLC-load-misses", 0x037e },
    { vpmu_k8_events, "dTLB-loads", 0x0040 },
    { vpmu_k8_events, "dTLB-load-misses", 0x0746 },
    { vpmu_k8_events, "iTLB-loads", 0x0080 },
    { vpmu_zen_events, "L1-dcache-loads", 0x0040 },
    { vpmu_zen_events, "L1-dcache-load-misses", 0xc860 },
    { vpmu_zen_events, "dTLB-load-misses", 0xf045 },
    { NULL, "iTLB-loads", 0x00c0 },
};

uint64_t vpmu_quantities_named(const char *name)
{
    uint64_t quantities = 0;

    for (unsigned id = 0; id < VPMU_QUANTITIES; id++) {
        const VPMUQuantity *quantity = &vpmu_quantities[id];
        g_autofree char *list =
            g_strjoin("+", quantity->name, quantity->aliases, NULL);
        g_auto(GStrv) names = g_strsplit(list, "+", -1);

        for (char **known = names; *known; known++) {
            quantities |= g_ascii_strcasecmp(*known, name) ? 0 : VPMU_BIT(id);
        }
    }
    return quantities;
}

const VPMUQuantity *vpmu_profile_find_generic(const VPMUProfile *profile,
                                              const char *name)
{
    uint64_t named = vpmu_quantities_named(name);

    for (unsigned i = 0; i < G_N_ELEMENTS(generic_codes); i++) {
        if ((generic_codes[i].events ?: profile->events) == profile->events &&
            g_str_equal(generic_codes[i].name, name)) {
            return vpmu_profile_event(profile, generic_codes[i].code)->quantity;
        }
    }
    return named ? &vpmu_quantities[__builtin_ctzll(named)] : NULL;
}
