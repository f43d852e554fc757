/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lets vpmu-run's command find the tarball's perf on a machine that has none.
 * The guest inherits the PATH. No other kind of installation has that file.
 */

#include <glib.h>

static __attribute__((constructor)) void offer_bundled_perf(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_canonicalize_filename("../../libexec/vpmu",
                                                      self ?: "/");
    g_autofree char *bundled = g_build_filename(folder, "perf", NULL);
    g_autofree char *other = g_find_program_in_path("perf");

    if (!other && g_file_test(bundled, G_FILE_TEST_IS_EXECUTABLE)) {
        g_autofree char *path = g_strjoin(":",
                                          g_getenv("PATH") ?: "/bin:/usr/bin",
                                          folder, NULL);

        g_setenv("PATH", path, TRUE);
    }
}
