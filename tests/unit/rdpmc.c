/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What becomes of an RDPMC exit.  KVM on VMX always queues a #GP, so the cases
 * that start so are all the tests that VMX has.
 */

#include "hw/vpmu/kvm.h"
#include "machine.h"

#define CODE (RAM_START + 0x800)
#define COUNT 0x123456789a
#define TF BIT(8)
#define RF BIT(16)
#define REGS KVM_SYNC_X86_REGS
#define BOTH (KVM_SYNC_X86_REGS | KVM_SYNC_X86_EVENTS)

enum { NONE, DB = 1, GP = 13 };

typedef struct Exit {
    const char *code;
    uint64_t index, flags;
    unsigned cpl, shadow;
    bool pce;
    unsigned queued;            /* by KVM */
    /* What must come of it: */
    unsigned written;
    int moved;
    unsigned exception;
} Exit;

static const Exit exits[] = {
    { "\x0f\x33", 1, RF, .queued = GP, REGS, 2 },
    { "\x0f\x33", BIT(32) | 1, .queued = GP, REGS, 2 },
    { "\x66\x48\x0f\x33", 1, .queued = GP, REGS, 4 },
    { "\x0f\x33", 1, .cpl = 3, .pce = true, GP, REGS, 2 },
    { "\x0f\x33", 1, .shadow = 2, .queued = GP, BOTH, 2 },
    { "\x0f\x33", 1, TF, .queued = GP, BOTH, 2, DB },
    { "\x0f\x33", 1, .cpl = 3, .queued = GP, .exception = GP },
    { "\x0f\x33", 9, .queued = GP, .exception = GP },
    /* KVM has completed these. */
    { "\x90", 1, .written = REGS },
    { "\x90", 1, TF, .queued = DB, BOTH, 0, DB },
    { "\x90", 0xc0000001, .written = BOTH, -2, GP },
};

static void check_exit(Machine *m, const Exit *e)
{
    struct kvm_sync_regs vcpu = {
        .regs = { .rip = CODE, .rcx = e->index, .rflags = e->flags, .rax = 7 },
        .sregs = {
            .cr0 = 1, .efer = BIT(10), .cs.l = 1, .ss.dpl = e->cpl,
            .cr4 = e->pce << 8,
        },
        .events = {
            .exception = { .pending = e->queued != NONE, .nr = e->queued },
            .interrupt.shadow = e->shadow,
            .flags = KVM_VCPUEVENT_VALID_NMI_PENDING,
        },
    };
    const struct kvm_vcpu_events *events = &vcpu.events;

    strcpy((char *)m->ram + (CODE - RAM_START), e->code);
    g_assert_cmphex(vpmu_finish_rdpmc(&m->core, &vcpu), ==, e->written);
    g_assert_cmphex(vcpu.regs.rip, ==, CODE + e->moved);
    g_assert_cmphex(vcpu.regs.rflags, ==, e->flags & ~RF);
    g_assert_cmpuint(events->exception.pending ? events->exception.nr : NONE,
                     ==, e->exception);
    g_assert_cmphex(vcpu.regs.rax, ==, e->exception == GP ? 7 : 0x3456789a);
    g_assert_cmphex(vcpu.regs.rdx, ==, e->exception == GP ? 0 : 0x12);
    g_assert_cmpuint(events->interrupt.shadow, ==, 0);
    if (e->written == BOTH) {
        /* That would lose an NMI that the read itself has raised. */
        g_assert_false(events->flags & KVM_VCPUEVENT_VALID_NMI_PENDING);
        g_assert_cmpint(events->exception.has_error_code, ==,
                        e->exception == GP);
    }
}

static void test_exits(void)
{
    Machine *m = new_machine(vpmu_profile_by_name("kvm"));

    wrmsr(m, FULL_PMC0 + 1, COUNT);
    for (unsigned i = 0; i < G_N_ELEMENTS(exits); i++) {
        g_test_message("exit %u", i);
        check_exit(m, &exits[i]);
    }
}

static void test_filters(void)
{
    g_assert_cmpstr(vpmu_doorbell_filter("GenuineIntel"), ==,
                    "exit_reason == 15");
    g_assert_cmpstr(vpmu_doorbell_filter("CentaurHauls"), ==,
                    "exit_reason == 15");
    g_assert_cmpstr(vpmu_doorbell_filter("HygonGenuine"), ==,
                    "exit_reason == 0x6f");
}

void add_rdpmc_tests(void)
{
    g_test_add_func("/kvm/rdpmc-exits", test_exits);
    g_test_add_func("/kvm/doorbell-filters", test_filters);
}
