/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Blocking copies between a descriptor and a port, for host and guest alike. */

#ifndef VPMU_RUN_RELAY_H
#define VPMU_RUN_RELAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool read_all(int fd, void *data, size_t size);
bool write_all(int fd, const void *data, size_t size);

/* The StreamFile.offset of @fd, which is open on the file of @stream. */
int64_t get_stream_offset(int stream, int fd);

/* Copy @source to @port. Returns 0, or the errno of a failed read. */
int relay_send(int source, int port);
void relay_send_end(int port);

/*
 * Copy from @port to @sink until the stream ends. Returns 0, or the errno of a
 * failed write, after which another call carries on with the rest.
 */
int relay_receive(int port, int sink);

#endif
