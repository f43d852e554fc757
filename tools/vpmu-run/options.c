/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "options.h"

#include <grp.h>
#include <math.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/sysinfo.h>

#include "mount-plan.h"
#include "qemu-args.h"
#include "util.h"

enum {
    MIN_MEMORY_MIB = 128, /* with less, a kernel can hang without a word */
    MAX_MEMORY_MIB = 1 << 26,
};

typedef struct Unit {
    const char *suffixes; /* separated by commas */
    double scale;
} Unit;

static const Unit size_units[] = {
    { "k,kb,kib", 1.0 / 1024 },
    { ",m,mb,mib", 1 },
    { "g,gb,gib", 1024 },
    { "t,tb,tib", 1024 * 1024 },
    { NULL },
};

static const Unit time_units[] = {
    { "ms", 1 }, { ",s", 1000 }, { "m,min", 60000 }, { "h", 3600000 }, { NULL },
};

/* In the order of the FAIL_ON_ bits. */
static const char *const conditions[] = {
    "kernel-warning", "driver-warning", "unfired", "unexplained",
    "absent-event", NULL,
};

/* Options that are kept in another form than they are typed in. */
typedef struct Typed {
    char *memory, *accel, *timeout, *user;
    char **append, **faults, **fail_on, **rw, **private;
    gboolean help, version;
} Typed;

/* A number in decimal or hex, times its unit; NAN if the text is not that. */
static double parse_quantity(const char *text, const Unit *units)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    g_autofree char *suffix = g_strstrip(g_ascii_strdown(end, -1));

    for (const Unit *unit = units; end != text && unit->suffixes; unit++) {
        g_auto(GStrv) suffixes = g_strsplit(unit->suffixes, ",", -1);

        if (g_strv_contains((const char **)suffixes, suffix)) {
            return number * unit->scale;
        }
    }
    return NAN;
}

static uint64_t parse_memory(const char *text)
{
    double mib = parse_quantity(text, size_units);

    if (!(mib >= MIN_MEMORY_MIB && mib <= MAX_MEMORY_MIB)) {
        fail("--memory: '%s' is not a size of at least %dM, such as 512M or "
             "2G", text, MIN_MEMORY_MIB);
    }
    return ceil(mib);
}

/* In MiB. Programs such as gcc and sort work differently with more memory. */
static uint64_t get_default_memory(const Options *options)
{
    g_autofree char *text = NULL;
    struct sysinfo host = {};
    uint64_t bytes;

    sysinfo(&host);
    bytes = host.totalram * host.mem_unit;
    /* The limit of a container, or "max". */
    if (g_file_get_contents("/sys/fs/cgroup/memory.max", &text, NULL, NULL)) {
        bytes = MIN(bytes, g_ascii_strtoull(text, NULL, 10) ?: bytes);
    }
    return 1024 * (options->repeatable ? 1 : CLAMP((bytes / 4) >> 30, 1, 8));
}

static guint parse_timeout(const char *text)
{
    double ms = parse_quantity(text, time_units);

    if (!(ms >= 0 && ms <= G_MAXUINT)) {
        fail("--timeout: '%s' is not a time such as 30, 2.5s or 10m, "
             "up to 1000h", text);
    }
    return ceil(ms);
}

/* QEMU judges whatever follows the count. */
static char *parse_smp(const char *text)
{
    char *rest;
    gint64 count = g_ascii_strtoll(text, &rest, 0);

    if (rest == text ? !strchr(text, '=')
                     : count < 1 || (*rest && *rest != ',')) {
        fail("--smp: '%s' is not a number of CPUs such as 2 or 1,maxcpus=2",
             text);
    }
    return g_ascii_strdown(text, -1);
}

static unsigned parse_conditions(char **lists)
{
    g_autofree char *list = g_strjoinv(",", lists);
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    unsigned mask = 0;

    for (char **name = names; *name; name++) {
        int bit = 0;

        g_strstrip(*name);
        while (g_ascii_strcasecmp(*name, conditions[bit])) {
            if (!conditions[++bit]) {
                fail("--fail-on: '%s' is not one of %s", *name,
                     g_strjoinv(", ", (char **)conditions));
            }
        }
        mask |= 1u << bit;
    }
    return mask;
}

static void parse_user(Options *options, const char *name)
{
    static gid_t groups[NGROUPS_MAX];
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    struct passwd *user = getpwnam(name);
    int count = NGROUPS_MAX;
    guint64 uid;

    if (!user &&
        g_ascii_string_to_unsigned(name, 10, 0, G_MAXUINT32 - 1, &uid, NULL)) {
        options->uid = options->gid = uid;
        user = getpwuid(uid);
    } else if (!user) {
        fail("--user: '%s' is not the name or number of a user", name);
    }
    if (user) {
        options->uid = user->pw_uid;
        options->gid = user->pw_gid;
        getgrouplist(user->pw_name, user->pw_gid, groups, &count);
        for (int i = 0; i < count; i++) {
            g_autofree char *group = g_strdup_printf("%u", groups[i]);

            g_strv_builder_add(list, group);
        }
    }
    options->groups = g_strv_builder_end(list);
}

static char **default_command(void)
{
    static char *shell[] = { "/bin/sh", NULL };
    char *preferred = getenv("SHELL");

    if (preferred && *preferred) {
        shell[0] = preferred;
    }
    return shell;
}

static void refuse_device_options(const Options *options, const Typed *typed)
{
    const char *const given[][2] = {
        { "--set", *options->settings },
        { "--fault", *typed->faults },
        { "--ledger", options->ledger },
        { "--timeline", options->timeline },
        { "--fail-on unexplained",
          options->fail_on & FAIL_ON_UNEXPLAINED ? "" : NULL },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        if (given[i][1]) {
            fail("%s needs the device that --no-pmu leaves out", given[i][0]);
        }
    }
}

static bool has_qemu_option(const Options *options, const char *pattern)
{
    char **arg = options->qemu_args;

    while (*arg && !g_regex_match_simple(pattern, *arg, G_REGEX_RAW, 0)) {
        arg++;
    }
    return *arg;
}

/* Others watch or change the boot, or put into it what we cannot compare. */
static bool can_use_saved_boot(const Options *options)
{
    for (char **setting = options->settings; *setting; setting++) {
        if (!g_ascii_strncasecmp(*setting, "timeline=", strlen("timeline="))) {
            return false;
        }
    }
    return !options->timeline && !options->console &&
           !*options->faults.at_boot && !options->qemu &&
           !*options->qemu_args && !options->kvm;
}

static void interpret(Options *options, const Typed *typed)
{
    options->kvm = typed->accel && !g_ascii_strcasecmp(typed->accel, "kvm");
    if (typed->accel && !options->kvm &&
        g_ascii_strcasecmp(typed->accel, "tcg")) {
        fail("--accel: '%s' is not one of tcg, kvm", typed->accel);
    }
    options->fail_on = parse_conditions(typed->fail_on);
    if (options->no_pmu) {
        refuse_device_options(options, typed);
    }
    if (!options->audit &&
        (options->audit_json || options->fail_on & FAIL_ON_UNEXPLAINED)) {
        fail("%s needs --audit PERF_DATA",
             options->audit_json ? "--audit-json" : "--fail-on unexplained");
    }
    faults_plan(&options->faults, typed->faults, options->settings);
    options->memory_mib = typed->memory ? parse_memory(typed->memory)
                                        : get_default_memory(options);
    /* Under a debugger, the boot takes as long as its user likes. */
    options->limit_boot =
        !typed->timeout && !has_qemu_option(options, "^--?(s|S|gdb)$");
    options->icount = has_qemu_option(options, "^--?icount$");
    options->timeout_ms = typed->timeout ? parse_timeout(typed->timeout) : 0;
    options->smp = parse_smp(options->smp ?: "1");
    options->append = g_strjoinv(" ", typed->append);
    options->fresh_boot |= !can_use_saved_boot(options);
    options->has_own_qemu = !options->qemu;
    options->qemu = options->qemu ?: installed_path(QEMU_PROGRAM);
    parse_user(options, typed->user ?: "0");
    mount_plan_build(options, typed->rw, typed->private);
}

static G_NORETURN void refuse(const GError *error, const GOptionEntry *entries)
{
    GString *text = g_string_new(error->message);

    if (error->code == G_OPTION_ERROR_UNKNOWN_OPTION) {
        g_string_append(text, "; the options are");
        for (; entries->long_name; entries++) {
            g_string_append_printf(text, " --%s", entries->long_name);
        }
    }
    fail("%s", text->str);
}

/* GLib passes only file names on byte for byte, so every text is one. */
#define TEXT(name, target, what, help) \
    { name, 0, 0, G_OPTION_ARG_FILENAME, target, help, what }
#define LIST(name, target, what, help) \
    { name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, target, help, what }
#define FLAG(name, letter, target, help) \
    { name, letter, 0, G_OPTION_ARG_NONE, target, help, NULL }

void options_parse(Options *options, char **argv)
{
    g_autoptr(GOptionContext) context =
        g_option_context_new("[--] [COMMAND [ARG…]]");
    g_autoptr(GError) error = NULL;
    int argc = g_strv_length(argv);
    static Typed typed;
    const GOptionEntry entries[] = {
        TEXT("kernel", &options->kernel, "PATH",
             "A bzImage, a build tree, or a folder with vmlinuz"),
        LIST("append", &typed.append, "ARGS", "More kernel parameters"),
        TEXT("cpu", &options->cpu, "MODEL", "As QEMU's -cpu"),
        TEXT("smp", &options->smp, "N", "As QEMU's -smp (1)"),
        TEXT("memory", &typed.memory, "SIZE",
             "The guest's memory (a quarter of the host's)"),
        TEXT("accel", &typed.accel, "tcg|kvm", "The accelerator (tcg)"),
        LIST("set", &options->settings, "PROP=VALUE",
             "A property of the vpmu device"),
        LIST("fault", &typed.faults, "SPEC",
             "A fault, such as pebs-drop:every=10"),
        FLAG("no-pmu", 0, &options->no_pmu, "Leave the device out"),
        TEXT("ledger", &options->ledger, "FILE",
             "Write what the PMU did during the command"),
        TEXT("audit", &options->audit, "PERF_DATA",
             "Show where each sample of that recording went"),
        TEXT("audit-json", &options->audit_json, "FILE",
             "Write the audit as JSON too"),
        TEXT("timeline", &options->timeline, "FILE",
             "Write the PMU's doings over time, for Perfetto"),
        LIST("fail-on", &typed.fail_on, "LIST",
             "Fail on kernel-warning, driver-warning, unfired, unexplained, "
             "absent-event"),
        LIST("rw", &typed.rw, "DIR", "Allow writes under a system directory"),
        LIST("private", &typed.private, "DIR",
             "Discard the writes under a directory"),
        TEXT("user", &typed.user, "NAME", "Run as this user, not as root"),
        FLAG("net", 0, &options->network, "Add user-mode networking"),
        FLAG("repeatable", 0, &options->repeatable,
             "Remove what makes counts vary between boots"),
        FLAG("fresh-boot", 0, &options->fresh_boot,
             "Boot the kernel, and do not resume a saved boot"),
        TEXT("console", &options->console, "FILE", "Write the kernel's log"),
        TEXT("timeout", &typed.timeout, "SECONDS",
             "A time limit, boot included"),
        TEXT("qemu", &options->qemu, "PATH", "Use this QEMU, not vpmu-qemu"),
        LIST("qemu-arg", &options->qemu_args, "ARG",
             "One more argument for QEMU"),
        FLAG("help", 'h', &typed.help, "Show this text"),
        FLAG("version", 0, &typed.version, "Show the version"),
        { NULL },
    };

    g_option_context_set_summary(context,
        "Run a command, or a shell, in a Linux guest with an emulated PMU.\n"
        "The guest sees the host's files, and its writes reach the host.");
    g_option_context_set_description(context,
        "The exit status is the command's, or:\n"
        "  123  the kernel panicked, or a --fail-on condition held\n"
        "  124  the time limit\n"
        "  125  the command never started\n"
        "  126  the command cannot run\n"
        "  127  the command was not found");
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_strict_posix(context, TRUE);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error)) {
        refuse(error, entries);
    }
    if (typed.help || typed.version) {
        fputs(typed.help ? g_option_context_get_help(context, TRUE, NULL)
                         : "vpmu-run " VPMU_VERSION "\n", stdout);
        exit(EXIT_SUCCESS);
    }
    for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
        char ***list = entry->arg_data;

        if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY && !*list) {
            *list = g_new0(char *, 1);
        }
    }
    /* GLib leaves the separator in when a dash follows it anywhere. */
    argv += g_strcmp0(argv[1], "--") ? 1 : 2;
    options->command = *argv ? argv : default_command();
    interpret(options, &typed);
}
