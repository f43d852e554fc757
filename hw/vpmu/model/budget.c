/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turning the core's deadlines into budget words, and spent words into work.
 */

#include "hw/vpmu/budget.h"
#include "internal.h"

/* These keep the arithmetic of sharing far from 64 bits. */
#define MAX_SLACK ((uint64_t)UINT32_MAX)
#define MAX_RECENT ((uint64_t)UINT16_MAX)
#define SHARE_SHIFT 16

/* A refill costs as much as checking this many instructions one by one. */
#define CHECKS_PER_REFILL 8

void vpmu_budget_init(VPMUBudget *budget, VPMUCore *core, uint64_t *words,
                      uint32_t lane_limit)
{
    *budget = (VPMUBudget) {
        .core = core, .words = words, .limited = lane_limit
    };
    for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
        /* Leave room to refund the block that was charged with the grant. */
        uint64_t most = vpmu_lane_max(lane) - VPMU_MAX_BLOCK_INSNS;

        budget->full[lane] = lane_limit ? MIN(most, lane_limit) : most;
    }
    memset(words, 0, VPMU_CONTEXTS * sizeof(*words));
}

static void unpack(uint64_t word, uint64_t lanes[VPMU_LANES])
{
    for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
        lanes[lane] = vpmu_lane_get(word, lane);
    }
}

static uint64_t pack_grant(const uint64_t lanes[VPMU_LANES])
{
    uint64_t word = VPMU_BIT(63);

    for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
        word |= vpmu_lane_cost(lane, lanes[lane]);
    }
    return word;
}

static uint64_t weigh(const VPMUDeadline *deadline,
                      const uint64_t lanes[VPMU_LANES])
{
    uint64_t sum = 0;

    for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
        sum += deadline->weights[lane] * lanes[lane];
    }
    return sum;
}

/* Note what a word has spent, and give it a new grant. */
static void regrant(VPMUBudget *budget, unsigned context, uint64_t grant)
{
    uint64_t used = budget->granted[context] - budget->words[context];

    for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
        budget->spent[context][lane] += vpmu_lane_get(used, lane);
    }
    budget->granted[context] = grant;
    budget->words[context] = grant;
}

void vpmu_budget_settle(VPMUBudget *budget)
{
    uint64_t insns[VPMU_CONTEXTS] = { };

    VPMU_FOR_EACH_BIT(context, budget->seen_contexts) {
        uint64_t *spent = budget->spent[context];
        uint64_t *recent = budget->recent[context];

        regrant(budget, context, 0);
        if (!spent[VPMU_LANE_INSNS]) {
            continue;
        }
        insns[context] = spent[VPMU_LANE_INSNS];
        vpmu_core_count(budget->core, context, spent);
        for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
            recent[lane] = MIN(recent[lane] + spent[lane], MAX_RECENT);
            spent[lane] = 0;
        }
    }
    if (budget->core->derived.timed) {
        vpmu_core_count_time(budget->core, insns);
    }
    budget->free_refills = 0;
}

/*
 * Several words and lanes may feed one deadline.  Each gets a part of the
 * @slack by its recent use; one that runs dry brings about a new division.
 * Returns what is left over.
 */
static uint64_t share_slack(VPMUBudget *budget, const VPMUDeadline *deadline,
                            uint64_t slack)
{
    unsigned contexts = deadline->contexts & budget->seen_contexts;
    uint64_t wanted = 0, use = 0, scale;

    VPMU_FOR_EACH_BIT(context, contexts) {
        wanted += weigh(deadline, budget->allowed[context]);
        use += weigh(deadline, budget->recent[context]);
    }
    if (wanted <= slack) {
        return slack - wanted;
    }
    scale = use ? (slack << SHARE_SHIFT) / use : 0;
    VPMU_FOR_EACH_BIT(context, contexts) {
        uint64_t *allowed = budget->allowed[context];

        for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
            uint64_t part =
                (budget->recent[context][lane] * scale) >> SHARE_SHIFT;

            if (deadline->weights[lane]) {
                allowed[lane] = MIN(allowed[lane], part);
            }
        }
    }
    return 0;
}

static uint64_t weigh_in(const VPMUDeadline *deadline, unsigned context,
                         const uint64_t work[VPMU_LANES])
{
    return deadline->contexts & VPMU_BIT(context) ? weigh(deadline, work) : 0;
}

static bool meets_none(const VPMUBudget *budget, unsigned context,
                       const uint64_t work[VPMU_LANES])
{
    for (unsigned i = 0; i < budget->deadline_count; i++) {
        const VPMUDeadline *deadline = &budget->deadlines[i];

        if (weigh_in(deadline, context, work) >= deadline->distance) {
            return false;
        }
    }
    return true;
}

/*
 * A bound that is this close would refuse most blocks, for as long as the
 * outcome does not happen.  Then the host checks each traced instruction
 * instead, and no bound limits the words.
 */
static void choose_checking(VPMUBudget *budget)
{
    static const uint64_t one_of_each[VPMU_LANES] = { 1, 1, 1, 1, 1 };
    unsigned count = budget->deadline_count;

    budget->is_checking = false;
    for (const VPMUDeadline *d = budget->deadlines;
         d < budget->deadlines + count; d++) {
        budget->is_checking |= d->is_bound &&
            d->distance <= CHECKS_PER_REFILL * weigh(d, one_of_each);
    }
    for (unsigned i = 0; budget->is_checking && i < budget->deadline_count;) {
        if (budget->deadlines[i].is_bound) {
            budget->deadlines[i] = budget->deadlines[--budget->deadline_count];
        } else {
            i++;
        }
    }
}

/*
 * Grant every word all that it can spend after @work without a deadline.  If
 * @work itself meets one, the grants are for the steps that take its place.
 */
static bool arm(VPMUBudget *budget, unsigned context,
                const uint64_t work[VPMU_LANES])
{
    uint64_t free_refills = budget->limited ? 0 : UINT32_MAX;
    bool was_checking = budget->is_checking;
    bool fits;

    budget->deadline_count =
        vpmu_core_deadlines(budget->core, budget->deadlines);
    choose_checking(budget);
    /* Work from before the change of mode could hold unchecked outcomes. */
    fits = (was_checking || !budget->is_checking) &&
           meets_none(budget, context, work);
    for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
        budget->recent[context][lane] += work[lane];
    }
    VPMU_FOR_EACH_BIT(seen, budget->seen_contexts) {
        memcpy(budget->allowed[seen], budget->full, sizeof(budget->full));
    }
    for (unsigned i = 0; i < budget->deadline_count; i++) {
        const VPMUDeadline *d = &budget->deadlines[i];
        uint64_t need = fits ? weigh_in(d, context, work) : 0;
        uint64_t left = share_slack(
            budget, d, MIN(d->distance - 1 - need, MAX_SLACK));

        free_refills = MIN(free_refills, left / weigh(d, budget->full));
    }
    VPMU_FOR_EACH_BIT(seen, budget->seen_contexts) {
        regrant(budget, seen, pack_grant(budget->allowed[seen]));
        for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
            budget->recent[seen][lane] /= 2;
        }
    }
    budget->free_refills = free_refills;
    return fits;
}

bool vpmu_budget_refill(VPMUBudget *budget, unsigned context, uint64_t cost)
{
    uint64_t work[VPMU_LANES];

    budget->seen_contexts |= VPMU_BIT(context);
    if (budget->free_refills) {
        budget->free_refills--;
        regrant(budget, context, pack_grant(budget->full));
        budget->words[context] -= cost;
        return true;
    }

    vpmu_budget_settle(budget);
    unpack(cost, work);
    if (!arm(budget, context, work)) {
        return false;
    }
    /* The charge goes through the word, so that a refund can find it. */
    budget->granted[context] += cost;
    return true;
}

unsigned vpmu_budget_safe_insns(const VPMUBudget *budget, unsigned context,
                                uint64_t cost)
{
    /* Only a block's last instruction can be a branch. */
    uint64_t most[VPMU_LANES] = {
        [VPMU_LANE_INSNS] = vpmu_lane_get(cost, VPMU_LANE_INSNS) - 1,
        [VPMU_LANE_LOADS] = vpmu_lane_get(cost, VPMU_LANE_LOADS),
        [VPMU_LANE_STORES] = vpmu_lane_get(cost, VPMU_LANE_STORES),
    };

    if (budget->is_checking) {
        return 0;
    }
    for (; most[VPMU_LANE_INSNS]; most[VPMU_LANE_INSNS]--) {
        for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
            most[lane] = MIN(most[lane], most[VPMU_LANE_INSNS]);
        }
        if (meets_none(budget, context, most)) {
            break;
        }
    }
    return most[VPMU_LANE_INSNS];
}

/* A far branch can enter BTS's ring from one that has no deadline. */
static bool must_see_each(const VPMUBudget *budget)
{
    return budget->core->derived.bts_contexts;
}

bool vpmu_budget_charge(VPMUBudget *budget, unsigned context, uint64_t cost)
{
    uint64_t left = budget->words[context] - cost;

    if ((left & vpmu_budget_guards()) || must_see_each(budget)) {
        return false;
    }
    budget->words[context] = left;
    return true;
}

bool vpmu_budget_recharge(VPMUBudget *budget, unsigned context, uint64_t cost)
{
    return !must_see_each(budget) && vpmu_budget_refill(budget, context, cost);
}

bool vpmu_budget_retire(VPMUBudget *budget, uint64_t cost, VPMUInsn *insn)
{
    if (!vpmu_core_observe(budget->core, insn) && budget->is_checking &&
        (vpmu_budget_charge(budget, insn->context, cost) ||
         vpmu_budget_recharge(budget, insn->context, cost))) {
        return false;
    }
    vpmu_budget_settle(budget);
    unpack(cost, insn->work);
    return vpmu_core_retire(budget->core, insn);
}
