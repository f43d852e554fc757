/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sets the evidence of the file against that of the ledger.  Each cause gets
 * its bounds from them, and only the unexplained count is a remainder.
 */

#include "account.h"

#include "hardware.h"
#include "hw/vpmu/util.h"

enum {
    /* From this format on, a shared record gives each event a sample. */
    FIRST_FORMAT_TO_SHARE = 3,
    /* Linux writes its whole BTS buffer to the ring, or counts one failure. */
    BTS_RECORDS_PER_WRITE = (64 << 10) / 24,
};

/* Events of the file that the ledger cannot tell apart. */
typedef struct Group {
    char *source;           /* NULL if the ledger has no row for them */
    Mechanism mechanism;
    GPtrArray *events;
} Group;

typedef struct Evidence {
    const Recording *recording;
    const Hardware *hardware;       /* NULL without a ledger */
    GPtrArray *groups;
    GHashTable *groups_by_key;
} Evidence;

static void free_group(void *opaque)
{
    Group *group = opaque;

    g_free(group->source);
    g_ptr_array_unref(group->events);
    g_free(group);
}

/* The ledger has IBS as interrupts. */
static char *format_group_key(const char *source, Mechanism mechanism)
{
    return g_strconcat(source, mechanism == MECHANISM_PEBS ? "p" : "", NULL);
}

static void add_to_group(Evidence *evidence, RecordedEvent *event)
{
    const VPMUProfile *profile =
        evidence->hardware ? evidence->hardware->profile : NULL;
    Mechanism mechanism = source_get_mechanism(profile, event);
    g_autofree char *source = profile ? source_find_name(profile, event) : NULL;
    g_autofree char *key = source ? format_group_key(source, mechanism) : NULL;
    Group *group =
        key ? g_hash_table_lookup(evidence->groups_by_key, key) : NULL;

    if (!group) {
        group = g_new(Group, 1);
        *group = (Group) {
            g_steal_pointer(&source), mechanism, g_ptr_array_new()
        };
        g_ptr_array_add(evidence->groups, group);
        if (key) {
            g_hash_table_insert(evidence->groups_by_key, g_steal_pointer(&key),
                                group);
        }
    }
    g_ptr_array_add(group->events, event);
}

static void add_remark_if(Account *account, Remark remark, bool applies)
{
    account->remarks |= (unsigned)applies << remark;
}

static void add_exact(Account *account, Cause cause, gint64 count)
{
    account->shares[cause].min += count;
    account->shares[cause].max += count;
}

/* Up to @other_records of the failed writes were not samples. */
static void widen_ring_range(Account *account, gint64 other_records,
                             Remark remark)
{
    Share *ring = &account->shares[CAUSE_RING_FULL];

    add_remark_if(account, remark, other_records && ring->max);
    ring->min -= MIN(ring->min, other_records);
}

/* Side-band records count as samples here: see add_side_band_losses(). */
static void add_file_evidence(Account *account, const Group *group,
                              const Recording *recording)
{
    GString *name = g_string_new(NULL);
    bool throttled = false;

    for (guint i = 0; i < group->events->len; i++) {
        const RecordedEvent *event = group->events->pdata[i];

        g_string_append_printf(name, "%s%s", i ? " + " : "", event->name);
        add_exact(account, CAUSE_KEPT, event->samples);
        add_exact(account, CAUSE_COLLIDED, event->collided);
        add_exact(account, CAUSE_FILTERED, event->filtered);
        add_exact(account, CAUSE_RING_FULL, event->failed_writes);
        add_remark_if(account, REMARK_OVERWRITES, event->attr.write_backward);
        add_remark_if(account, REMARK_TRACE, event_writes_trace(event));
        account->uses_frequency |= event->attr.freq;
        account->dumps_stack |=
            !!(event->attr.sample_type & PERF_SAMPLE_STACK_USER);
        throttled |= !!event->throttles;
    }
    account->name = g_string_free(name, FALSE);
    add_remark_if(account, REMARK_COMBINED, group->events->len > 1);
    widen_ring_range(account, throttled ? G_MAXINT64 : 0,
                     REMARK_MIXED_WITH_REPORTS);
    account->shares[CAUSE_RING_FULL].max += recording->anonymous_losses;
    add_remark_if(account, REMARK_ANONYMOUS_LOSSES,
                  recording->anonymous_losses);
}

/*
 * A collision needs both the ledger and the file.  Linux also charges an event
 * that was only armed, whose own record follows; and the ledger cannot know
 * whether Linux noticed.  Only a full ring can drop a report.
 */
static void check_collisions(Account *account, const Hardware *hardware,
                             const Tallies *tallies)
{
    Share *collided = &account->shares[CAUSE_COLLIDED];
    gint64 actual = hardware->profile->pebs_format < FIRST_FORMAT_TO_SHARE &&
                    hardware->total.collisions
                    ? tallies->collisions + tallies->merged : 0;
    gint64 unreported = MAX(actual - collided->max, 0);

    add_remark_if(account, REMARK_FALSE_COLLISIONS, collided->max > actual);
    collided->min = actual - unreported;
    collided->max =
        account->shares[CAUSE_RING_FULL].max ? actual : collided->min;
    widen_ring_range(account, unreported, REMARK_MIXED_WITH_REPORTS);
}

static gint64 count_plain_overflows(const Tallies *tallies)
{
    return MAX(tallies->overflows - tallies->triggered, 0);
}

static void add_pebs_evidence(Account *account, const Group *group,
                              const Evidence *evidence, const Tallies *tallies)
{
    g_autofree char *plain_key =
        format_group_key(group->source, MECHANISM_INTERRUPTS);

    account->triggered = tallies->triggered + tallies->injected;
    account->injected = tallies->injected;
    add_exact(account, CAUSE_BUFFER_FULL, tallies->lost_buffer_full);
    add_exact(account, CAUSE_UNMAPPED, tallies->lost_unmapped);
    add_exact(account, CAUSE_SUPPRESSED, tallies->lost_suppressed);
    add_exact(account, CAUSE_INJECTED_LOSS, tallies->lost_injected);
    check_collisions(account, evidence->hardware, tallies);
    /* An event or a counter that lacks PEBS overflows without a trigger. */
    if (!account->triggered &&
        !g_hash_table_contains(evidence->groups_by_key, plain_key)) {
        account->triggered = count_plain_overflows(tallies);
        add_remark_if(account, REMARK_NO_PEBS, account->triggered);
    }
}

static void add_interrupt_evidence(Account *account, const Hardware *hardware,
                                   const Tallies *tallies)
{
    gint64 undelivered = MAX(tallies->raised - tallies->delivered, 0);
    gint64 dropped = MIN(hardware->dropped_interrupts, undelivered);

    account->triggered = count_plain_overflows(tallies);
    /*
     * Another interrupt may serve the overflow, as is usual with two events.
     * So these are bounds, and no loss at all if each overflow has its sample.
     */
    if (account->shares[CAUSE_KEPT].min != account->triggered) {
        account->shares[CAUSE_INJECTED_LOSS].max = dropped;
        account->shares[CAUSE_NO_INTERRUPT].max = undelivered - dropped;
        add_remark_if(account, REMARK_UNDELIVERED, undelivered);
    }
}

static void add_bts_evidence(Account *account, const BtsTallies *bts)
{
    account->triggered =
        bts->written + bts->lost_buffer_full + bts->lost_unmapped;
    add_exact(account, CAUSE_BUFFER_FULL, bts->lost_buffer_full);
    add_exact(account, CAUSE_UNMAPPED, bts->lost_unmapped);
    account->shares[CAUSE_FROM_KERNEL] =
        (Share) { bts->min_kernel, bts->max_kernel };
}

static void add_ledger_evidence(Account *account, const Group *group,
                                const Evidence *evidence)
{
    static const Tallies none;
    const Hardware *hardware = evidence->hardware;
    const Tallies *tallies =
        g_hash_table_lookup(hardware->sources, group->source) ?: &none;

    account->has_ledger = true;
    if (group->mechanism == MECHANISM_PEBS) {
        add_pebs_evidence(account, group, evidence, tallies);
    } else if (group->mechanism == MECHANISM_BTS) {
        add_bts_evidence(account, &hardware->bts);
    } else {
        add_interrupt_evidence(account, hardware, tallies);
    }
}

static Share compute_unexplained(const Account *account)
{
    Share unexplained = { account->triggered, account->triggered };

    for (Cause cause = 0; cause < CAUSES; cause++) {
        unexplained.min -= account->shares[cause].max;
        unexplained.max -= account->shares[cause].min;
    }
    return unexplained;
}

/*
 * Some of the failed writes may be side-band records.  The file gives a count
 * of those, which misses a lost mmap record that no sample refers to.  So it
 * applies only if the ledger confirms it exactly, and otherwise any number of
 * the failed writes may be side-band records.
 */
static void add_side_band_losses(Account *account, const Group *group,
                                 const Recording *recording)
{
    Share unexplained = compute_unexplained(account);
    gint64 counted = recording->lost_side_band_records;
    gint64 mixed_writes = 0;

    for (guint i = 0; i < group->events->len; i++) {
        const RecordedEvent *event = group->events->pdata[i];

        if (event_writes_side_band(event)) {
            mixed_writes += event->failed_writes;
        }
    }
    if (account->has_ledger && counted >= 0 && counted <= mixed_writes &&
        unexplained.min == -counted && unexplained.max == -counted) {
        add_exact(account, CAUSE_RING_FULL, -counted);
    } else if (mixed_writes) {
        widen_ring_range(account, mixed_writes, REMARK_MIXED_WITH_SIDE_BAND);
    }
}

/*
 * Choose the end of each range that is reported as its count: that of the
 * largest possible loss or, if none is possible, of the largest surplus.
 */
static void choose_counts(Account *account)
{
    Share *unexplained = &account->unexplained;
    bool may_have_lost = unexplained->max > 0;

    unexplained->count = may_have_lost ? unexplained->max : unexplained->min;
    for (Cause cause = 0; cause < CAUSES; cause++) {
        Share *share = &account->shares[cause];

        share->count = may_have_lost ? share->min : share->max;
    }
}

static void add_unexplained_remarks(Account *account, const Evidence *evidence)
{
    const Recording *recording = evidence->recording;
    gint64 end_time = evidence->hardware->run.end_time;

    if (!(account->remarks & 1u << REMARK_NO_PEBS)) {
        add_remark_if(account,
                      recording->switches_output ? REMARK_MISSING_PARTS :
                      account->mechanism == MECHANISM_PEBS ||
                      account->mechanism == MECHANISM_BTS
                      ? REMARK_RECORDS_VANISHED : REMARK_OVERFLOWS_VANISHED,
                      account->unexplained.min > 0);
    }
    add_remark_if(account, REMARK_SURPLUS, account->unexplained.max < 0);
    add_remark_if(account, REMARK_NEWER_FILE,
                  end_time && recording->write_time > end_time);
}

static Account *build_account(const Group *group, const Evidence *evidence)
{
    Account *account = g_new0(Account, 1);

    account->mechanism = group->mechanism;
    add_file_evidence(account, group, evidence->recording);
    if (group->mechanism == MECHANISM_BTS) {
        Share *ring = &account->shares[CAUSE_RING_FULL];

        ring->max = MAX(ring->max,
                        MIN(ring->max * BTS_RECORDS_PER_WRITE, MAX_COUNT));
        add_remark_if(account, REMARK_BTS, ring->max);
    }
    if (evidence->hardware && group->source) {
        add_ledger_evidence(account, group, evidence);
    } else {
        add_remark_if(account, REMARK_NOT_IN_LEDGER, evidence->hardware &&
                      !(account->remarks & 1u << REMARK_TRACE));
        widen_ring_range(account,
                         account->shares[CAUSE_COLLIDED].max ? G_MAXINT64 : 0,
                         REMARK_MIXED_WITH_REPORTS);
    }
    add_side_band_losses(account, group, evidence->recording);
    if (account->has_ledger) {
        account->unexplained = compute_unexplained(account);
    }
    choose_counts(account);
    if (evidence->hardware && account->unexplained.count) {
        add_unexplained_remarks(account, evidence);
    }
    return account;
}

static void free_account(void *account)
{
    g_free(((Account *)account)->name);
    g_free(account);
}

static void add_share(Share *sum, const Share *share)
{
    sum->min += share->min;
    sum->max += share->max;
}

static void compute_total(Audit *audit)
{
    Account *total = &audit->total;
    Share extremes = { };

    for (guint i = 0; i < audit->accounts->len; i++) {
        const Account *account = audit->accounts->pdata[i];

        total->uses_frequency |= account->uses_frequency;
        if (account->has_ledger != total->has_ledger) {
            continue;
        }
        total->triggered += account->triggered;
        total->injected += account->injected;
        for (Cause cause = 0; cause < CAUSES; cause++) {
            add_share(&total->shares[cause], &account->shares[cause]);
        }
        add_share(&total->unexplained, &account->unexplained);
        extremes.min += MIN(account->unexplained.min, 0);
        extremes.max += MAX(account->unexplained.max, 0);
    }
    /* One event's surplus must not cancel another's loss. */
    if (extremes.min && extremes.max) {
        total->unexplained = extremes;
    }
    choose_counts(total);
}

static gint64 count_other_triggers(const Audit *audit, const Hardware *hardware)
{
    const Tallies *all = &hardware->total;
    gint64 count = count_plain_overflows(all) + all->triggered + all->injected;

    for (guint i = 0; i < audit->accounts->len; i++) {
        const Account *account = audit->accounts->pdata[i];

        count -= account->mechanism == MECHANISM_BTS ? 0 : account->triggered;
    }
    return count;
}

static Audit *build_audit(const Recording *recording, const Hardware *hardware)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(free_group);
    g_autoptr(GHashTable) groups_by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Evidence evidence = { recording, hardware, groups, groups_by_key };
    Audit *audit = g_new0(Audit, 1);

    audit->accounts = g_ptr_array_new_with_free_func(free_account);
    audit->has_ledger = hardware;
    audit->throttles = recording->throttles;
    audit->orphan_samples = recording->orphan_samples;
    for (guint i = 0; i < recording->events->len; i++) {
        if (event_takes_samples(recording->events->pdata[i])) {
            add_to_group(&evidence, recording->events->pdata[i]);
        }
    }
    for (guint i = 0; i < groups->len; i++) {
        Account *account = build_account(groups->pdata[i], &evidence);

        g_ptr_array_add(audit->accounts, account);
        audit->total.has_ledger |= account->has_ledger;
    }
    compute_total(audit);
    audit->other_triggers = hardware ? count_other_triggers(audit, hardware)
                                     : 0;
    return audit;
}

Audit *audit_new(const char *perf_data, JsonNode *ledger, gint64 start_time,
                 GError **error)
{
    g_auto(Recording) recording = { };
    g_auto(Hardware) hardware = { };

    if (ledger && !hardware_read(&hardware, ledger, error)) {
        return NULL;
    }
    hardware.run.start_time = MAX(hardware.run.start_time, start_time);
    if (!recording_read(&recording, perf_data, &hardware.run, error)) {
        return NULL;
    }
    if (ledger && recording.is_one_part) {
        (void)VPMU_FAIL(error, "'%s' is one part of a --switch-output "
                        "recording: give the name without the timestamp",
                        perf_data);
        return NULL;
    }
    return build_audit(&recording, ledger ? &hardware : NULL);
}

void audit_free(Audit *audit)
{
    g_ptr_array_unref(audit->accounts);
    g_free(audit);
}

char *audit_describe_unexplained(const Audit *audit)
{
    const Share *unexplained = &audit->total.unexplained;

    if (audit->has_ledger && !audit->total.has_ledger) {
        return g_strdup("an unknown number");
    }
    if (unexplained->min != unexplained->max) {
        return g_strdup_printf("%" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                               unexplained->min, unexplained->max);
    }
    return unexplained->max
           ? g_strdup_printf("%" G_GINT64_FORMAT, unexplained->max) : NULL;
}
