/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "machine.h"

#include "catalog.h"
#include "cmdline.h"
#include "hw/vpmu/kvm.h"
#include "tsc.h"
#include "util.h"

/* Each port costs boot time. Those that we leave are for --qemu-arg. */
enum { SERIAL_PORTS = 8 };

static const char *const fixed_arguments[] = {
    "-nodefaults", "-no-user-config",
    "-display", "none",
    "-machine", "pc,i8042=off,smm=off,vmport=off",
    "-bios", "qboot.rom",
    /* Stay up after a panic, to be asked for the ledger. */
    "-action", "reboot=shutdown,shutdown=pause",
    /* That TCG or the host lacks some features of a model is no news. */
    "-global", "x86_64-cpu.check=off",
    NULL,
};

void machine_add_list(Machine *machine, const char *const *arguments)
{
    for (; *arguments; arguments++) {
        g_ptr_array_add(machine->argv, g_strdup(*arguments));
    }
}

static G_GNUC_PRINTF(3, 4) void add(Machine *machine, const char *option,
                                    const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_ptr_array_add(machine->argv, g_strdup(option));
    g_ptr_array_add(machine->argv, g_strdup_vprintf(format, args));
    va_end(args);
}

static void add_file(Machine *machine, const char *option, int fd)
{
    g_autofree char *path = descriptor_path(fd);

    g_array_append_val(machine->inherited, fd);
    add(machine, option, "%s", path);
}

/* Returns our end. */
static int add_socket(Machine *machine, const char *id)
{
    int ours, theirs;

    socket_pair(&ours, &theirs);
    g_array_append_val(machine->inherited, theirs);
    add(machine, "-chardev", "socket,id=%s,fd=%d", id, theirs);
    return ours;
}

/* The guest knows the controller as the first virtio device. */
static void add_wires(Machine *machine)
{
    machine->qmp = add_socket(machine, "vpmu-qmp");
    add(machine, "-qmp", "chardev:vpmu-qmp");
    machine->console = add_socket(machine, "vpmu-console");
    add(machine, "-serial", "chardev:vpmu-console");
    add(machine, "-device", "virtio-serial-pci,id=vpmu-serial,max_ports=%d",
        SERIAL_PORTS);
    for (int port = 0; port < PORT_COUNT; port++) {
        g_autofree char *id = g_strdup_printf("vpmu-port%d", port);

        machine->ports[port] = add_socket(machine, id);
        add(machine, "-device", "virtserialport,chardev=%s,nr=%d", id,
            PORT_NUMBER(port));
    }
}

static void add_export(Machine *machine, const char *tag, const char *settings,
                       const char *owner)
{
    add(machine, "-fsdev", "local,id=vpmu-%s,security_model=none,"
        "multidevs=remap,%s%s", tag, settings, owner);
    /* Requests are mostly small, and an ioeventfd only delays them. */
    add(machine, "-device",
        "virtio-9p-pci,fsdev=vpmu-%s,mount_tag=%s,ioeventfd=off", tag, tag);
}

static void add_exports(Machine *machine, const Options *options)
{
    g_autofree char *user = g_strdup_printf(",guest_uid=%u,guest_gid=%u",
                                            options->uid, options->gid);
    /* Only root can create a file as another user. */
    const char *owner = geteuid() ? user : "";

    if (!options->has_own_qemu) {
        add_export(machine, CACHED_TAG, "path=/,readonly=on", "");
        add_export(machine, SHARED_TAG, "path=/", "");
        return;
    }
    add_export(machine, CACHED_TAG, "path=/,inline=on,readonly=on", owner);
    add_export(machine, SHARED_TAG,
               "path=/,inline=on,coherent=on,host_locks=on", owner);
    /* The command's user must be able to open /dev/stdout. */
    add_export(machine, STREAMS_TAG,
               "path=/proc/self/fd,inline=on,coherent=on,descriptors=on", user);
}

static void add_pmu(Machine *machine, const Options *options)
{
    g_autofree char *device = catalog_device(options->qemu, options->settings);
    g_autofree char *timeline = NULL;

    if (options->timeline) {
        int ends[2];

        make_pipe(ends);
        machine->timeline = ends[0];
        g_array_append_val(machine->inherited, ends[1]);
        timeline = descriptor_path(ends[1]);
    }
    if (options->repeatable) {
        add(machine, "-global", "vpmu.timed-ref-cycles=off");
    }
    /* A spec that parsed holds no comma. The ledger has the absent events. */
    add(machine, "-device", "%s,log-absent-events=off,faults=%s%s%s", device,
        options->faults.at_boot, timeline ? ",timeline=" : "", timeline ?: "");
}

static const char *default_cpu(const Options *options)
{
    char vendor[13];

    if (!options->kvm) {
        /* Before v4, the model number is that of a Tremont. */
        return "Icelake-Server-v4";
    }
    /* Skylake is the last on which Linux can be given inexact PEBS. */
    vpmu_host_vendor(vendor);
    return vpmu_vendor_has_svm(vendor) ? "EPYC" : "Skylake-Server";
}

void machine_describe(Machine *machine, const Options *options, int kernel,
                      int initramfs)
{
    g_autofree char *cmdline = cmdline_build(options, 0);
    g_autofree char *cpu =
        options->cpu ? catalog_cpu(options->qemu, options->cpu) : NULL;

    machine->argv = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    machine->inherited = g_array_new(FALSE, FALSE, sizeof(int));
    g_ptr_array_add(machine->argv, g_strdup(options->qemu));
    machine_add_list(machine, fixed_arguments);
    add(machine, "-accel", "%s", options->kvm ? "kvm" : "tcg");
    /* -seed would not do: the kernel draws from that stream when it likes. */
    add(machine, "-cpu", "%s%s", cpu ?: default_cpu(options),
        options->repeatable ? ",-rdrand,-rdseed" : "");
    add(machine, "-smp", "%s", options->smp);
    add(machine, "-m", "%" G_GUINT64_FORMAT "M", options->memory_mib);
    add_file(machine, "-kernel", kernel);
    add_file(machine, "-initrd", initramfs);
    add(machine, "-append", "%s", cmdline);
    machine->cmdline_index = machine->argv->len - 1;
    add_wires(machine);
    add_exports(machine, options);
    if (options->network) {
        add(machine, "-netdev", "user,id=vpmu-net");
        add(machine, "-device", "virtio-net-pci,netdev=vpmu-net,romfile=");
    }
    if (!options->no_pmu) {
        add_pmu(machine, options);
    }
    machine_add_list(machine, (const char *const *)options->qemu_args);
}

void machine_pass_tsc_frequency(Machine *machine, const Options *options)
{
    void **cmdline = &machine->argv->pdata[machine->cmdline_index];

    /* KVM reports the frequency, and under -icount it is not the host's. */
    if (!options->kvm && !options->icount) {
        g_free(*cmdline);
        *cmdline = cmdline_build(options, tsc_measure_khz());
    }
}

void machine_pass_stream_files(Machine *machine, const StreamLayout *layout)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (layout->files[stream].descriptor) {
            g_array_append_val(machine->inherited,
                               layout->files[stream].descriptor);
        }
    }
}
