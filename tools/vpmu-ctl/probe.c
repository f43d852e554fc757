/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "probe.h"

#include <fcntl.h>

#include "definition.h"
#include "monitor.h"
#include "qemu-args.h"

#define HOST_MODEL_PATH "/domainCapabilities/cpu/mode[@name='host-model']"

/* From libvirt's names to CPUID's. */
static const char *const vendors[][2] = {
    { "Intel", "GenuineIntel" },
    { "AMD", "AuthenticAMD" },
    { "Hygon", "HygonGenuine" },
};

static void append_property(GString *cpu, const char *name, xmlDoc *doc,
                            const char *xpath)
{
    g_autofree char *value = xml_text(doc, xpath);

    if (value) {
        g_string_append_printf(cpu, ",%s=%s", name, value);
    }
}

/* A CPU that is passed through may be newer than any model with a name. */
static bool append_signature(GString *cpu, virConnect *connection,
                             GError **error)
{
    g_autoptr(xmlDoc) host =
        take_libvirt_xml(virConnectGetCapabilities(connection), error);

    if (host) {
        append_property(cpu, "family", host, "//host/cpu/signature/@family");
        append_property(cpu, "model", host, "//host/cpu/signature/@model");
    }
    return host;
}

/* What the host adds: the model unless @cpu has one, and the vendor. */
static bool append_host_cpu(GString *cpu, virConnect *connection, xmlDoc *doc,
                            GError **error)
{
    g_autofree char *emulator = xml_text(doc, EMULATOR_PATH);
    g_autofree char *type = xml_text(doc, "/domain/@type");
    g_autoptr(xmlDoc) host = take_libvirt_xml(
        virConnectGetDomainCapabilities(connection, emulator, "x86_64", NULL,
                                        type, 0), error);
    g_autofree char *model =
        host ? xml_text(host, HOST_MODEL_PATH "/model") : NULL;

    if (!host) {
        return false;
    }
    if (!cpu->len) {
        g_string_append(cpu, model ?: "max");
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(vendors); i++) {
        if (xml_text_is(host, HOST_MODEL_PATH "/vendor", vendors[i][0])) {
            g_string_append_printf(cpu, ",vendor=%s", vendors[i][1]);
        }
    }
    return !xml_find(doc, "/domain/cpu[@mode='host-passthrough' or "
                          "@mode='maximum']") ||
           append_signature(cpu, connection, error);
}

/* A value for -cpu that gives, under TCG, the CPU that the domain gets. */
static char *describe_cpu(virDomain *domain, xmlDoc *doc, GError **error)
{
    bool kvm = definition_uses_kvm(doc);
    g_autofree char *model =
        xml_text(doc, "/domain/cpu[@mode='custom']/model");
    g_autoptr(GString) cpu = g_string_new(model);

    if (!kvm && xml_find(doc, "/domain/cpu[@mode='maximum']")) {
        g_string_assign(cpu, "max");
    }
    /* Under KVM even a model with a name takes the host's vendor. */
    if ((kvm || !cpu->len) &&
        !append_host_cpu(cpu, virDomainGetConnect(domain), doc, error)) {
        return NULL;
    }
    append_property(cpu, "vendor", doc, "/domain/cpu/model/@vendor_id");
    /* Under KVM it means KVM's own PMU, except to the wrapper. */
    if (definition_has_pmu_on(doc) &&
        (!kvm || g_str_equal(definition_program(doc), WRAPPER_PROGRAM))) {
        g_string_append(cpu, ",pmu=on");
    }
    return g_strdup(cpu->str);
}

/* A value of -device, whose own properties would outrank those of -global. */
static char *device_without_files(const char *value)
{
    g_autoptr(JsonNode) json = json_from_string(value, NULL);
    g_autoptr(GString) text = g_string_new(value);

    for (const char *const *name = file_properties; *name; name++) {
        if (json && JSON_NODE_HOLDS_OBJECT(json)) {
            json_object_remove_member(json_node_get_object(json), *name);
        }
        g_string_append_printf(text, ",%s=/dev/null", *name);
    }
    return json ? json_to_string(json, false) : g_strdup(text->str);
}

static void add_settings(GStrvBuilder *argv, xmlDoc *doc)
{
    g_autoptr(GArray) arguments = definition_arguments(doc);

    FOR_EACH_ARGUMENT(argument, arguments) {
        g_autofree char *device =
            argument->is_device ? device_without_files(argument->value) : NULL;

        g_strv_builder_add_many(argv, device ? "-device" : "-global",
                                device ?: argument->value, NULL);
    }
    for (const char *const *name = file_properties; *name; name++) {
        g_autofree char *global =
            g_strconcat(GLOBAL_PREFIX, *name, "=/dev/null", NULL);

        g_strv_builder_add_many(argv, "-global", global, NULL);
    }
    if (definition_uses_kvm(doc)) {
        g_strv_builder_add_many(argv, "-global", "vpmu.x-as-kvm=on", NULL);
    }
}

static char **build_command(virDomain *domain, xmlDoc *doc, const char *version,
                            GError **error)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_autofree char *relative =
        g_build_filename("..", definition_program(doc), NULL);
    g_autofree char *program = path_from_self(relative, error);
    g_autofree char *cpu = program ? describe_cpu(domain, doc, error) : NULL;
    g_autofree char *vcpus = xml_text(doc, "/domain/vcpu");
    g_autofree char *smp = g_strconcat("1,maxcpus=", vcpus, NULL);

    if (!cpu) {
        return NULL;
    }
    g_strv_builder_add_many(argv, program, "-S", "-nodefaults",
                            "-no-user-config", "-display", "none",
                            "-machine", "q35", "-accel", "tcg", "-cpu", cpu,
                            "-smp", smp, "-qmp", "stdio", NULL);
    if (version) {
        g_autofree char *global =
            g_strconcat(GLOBAL_PREFIX "profile-version=", version, NULL);

        g_strv_builder_add_many(argv, "-global", global, NULL);
    }
    add_settings(argv, doc);
    return g_strv_builder_end(argv);
}

/* Group 1 of the first line of @text that matches. */
static char *find_line(const char *pattern, GBytes *text)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    size_t size;
    const char *data = g_bytes_get_data(text, &size);

    g_regex_match_full(regex, data ?: "", size, 0, 0, &match, NULL);
    return g_match_info_matches(match) ? g_match_info_fetch(match, 1) : NULL;
}

/* The commands wait in the pipe, as QEMU may end before we could write. */
static GSubprocess *start_qemu(char **argv, GError **error)
{
    static const char commands[] = "{\"execute\": \"qmp_capabilities\"}"
                                   SHAPE_COMMAND "{\"execute\": \"quit\"}";
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
        G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) ||
        write(ends[1], commands, strlen(commands)) < 0) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED,
                    "cannot fill a pipe: %m");
        return NULL;
    }
    close(ends[1]);
    g_subprocess_launcher_take_stdin_fd(launcher, ends[0]);
    return g_subprocess_launcher_spawnv(launcher, (const char *const *)argv,
                                        error);
}

char *probe_shape(virDomain *domain, xmlDoc *doc, const char *version,
                  GError **error)
{
    g_autoptr(GBytes) output = NULL;
    g_autoptr(GBytes) complaints = NULL;
    g_autoptr(GSubprocess) qemu = NULL;
    g_auto(GStrv) argv = NULL;
    g_autofree char *line = NULL;

    if (!definition_program(doc)) {
        return g_strdup("");
    }
    argv = build_command(domain, doc, version, error);
    qemu = argv ? start_qemu(argv, error) : NULL;
    if (!qemu || !g_subprocess_communicate(qemu, NULL, NULL, &output,
                                           &complaints, error)) {
        return NULL;
    }
    line = find_line("^({\"(return\": \"|error\").*)", output);
    if (line) {
        return shape_from_reply(line, error);
    }
    line = find_line("^(?!.*warning: )(?:.*?vpmu-qemu: )?(.+)", complaints);
    domain_failed(domain, error, "would not start: %s",
                  line ?: "QEMU ended without a word");
    return NULL;
}
