/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "job.h"

#include <sys/random.h>
#include <sys/stat.h>

#include "audit.h"
#include "util.h"

void job_append_list(GByteArray *bytes, char **list)
{
    g_autoptr(GString) text = g_string_new(NULL);
    uint64_t size;

    for (; *list; list++) {
        g_string_append_len(text, *list, strlen(*list) + 1);
    }
    size = text->len;
    g_byte_array_append(bytes, (guint8 *)&size, sizeof(size));
    g_byte_array_append(bytes, (guint8 *)text->str, size);
}

GBytes *job_pack(const Options *options, const Kernel *kernel,
                 const StreamLayout *streams)
{
    GByteArray *bytes = g_byte_array_new();
    Job job = {
        .uid = options->uid,
        .gid = options->gid,
        .umask = umask(0),
        .first_pid = g_random_int_range(AUDIT_MIN_FIRST_PID,
                                        AUDIT_MAX_FIRST_PID),
        .network = options->network,
        .repeatable = options->repeatable,
        .is_coherent = options->has_own_qemu,
        .streams = *streams,
    };

    umask(job.umask);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        getrlimit(resource, &job.limits[resource]);
    }
    g_strlcpy(job.directory, options->directory, sizeof(job.directory));
    g_strlcpy(job.module_directory, kernel->module_directory ?: "",
              sizeof(job.module_directory));
    g_strlcpy(job.hostname, g_get_host_name(), sizeof(job.hostname));
    if (getentropy(job.entropy, sizeof(job.entropy))) {
        fail("cannot get random bytes: %m");
    }
    g_byte_array_append(bytes, (guint8 *)&job, sizeof(job));
    job_append_list(bytes, options->command);
    job_append_list(bytes, environ);
    job_append_list(bytes, options->groups);
    job_append_list(bytes, options->mounts);
    return g_byte_array_free_to_bytes(bytes);
}
