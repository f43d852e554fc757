# SPDX-License-Identifier: GPL-2.0-or-later
# The entry points. docs/building.md describes them and their variables.

KERNELS = 6.1 6.12 latest
PREFIX ?= /usr/local
DEFAULT_KERNEL = $(lastword $(filter $(KERNELS),6.1 6.12 latest))
export CC QEMU_SRC QEMU_CONFIGURE PREFIX DESTDIR DEFAULT_KERNEL

include configs/qemu-release
qemu_source = $(if $(QEMU_SRC),,build/qemu-$(qemu_series))

.PHONY: all demo check bench lint clean qemu tools
.PHONY: build-packages check-packages lint-packages bench-packages
.PHONY: regressions regressions-packages
.PHONY: install deb dist payload payload-packages compiler
.NOTPARALLEL:

all: qemu tools $(KERNELS:%=build/kernels/%)

demo: all
	@scripts/demo

check: payload all check-packages build/rr
	@scripts/install-libvirt
	@scripts/build-qemu vpmu tests/qtest/vpmu/vpmu-test
	@scripts/build-qemu stock
	@scripts/run-tests $(TESTS)

bench: all bench-packages
	@scripts/build-qemu stock tests/tcg/plugins/libinsn.so \
		contrib/plugins/libcache.so
	@bench/run $(BENCH)

regressions: all regressions-packages
	@regressions/run $(CASES)

lint: qemu tools lint-packages
	@scripts/lint

install deb dist: payload
	@packaging/make-$@

# What the packages hold besides the tools, which they build for their prefix.
payload: build/notices/firmware $(DEFAULT_KERNEL:%=build/notices/kernel-%)
payload: qemu $(DEFAULT_KERNEL:%=build/kernels/%) build/runtime payload-packages

clean:
	rm -rf build

qemu: build/meson build/share/vpmu $(qemu_source)
	@scripts/build-qemu vpmu

tools: build/meson
	@scripts/build-tools

compiler:
	@scripts/check-compiler

build-packages check-packages lint-packages bench-packages \
regressions-packages payload-packages: compiler
	@scripts/install-packages $(@:-packages=)

build/meson: scripts/get-meson | build-packages
	@scripts/get-meson

build/share/vpmu build/notices/firmware &: scripts/get-firmware | build-packages
	@scripts/get-firmware

build/qemu-$(qemu_series): | build-packages
	@scripts/get-qemu

build/runtime: | build-packages
	@scripts/get-runtime

build/rr: scripts/get-rr | build-packages payload-packages
	@scripts/get-rr

build/kernels/%: | build-packages
	@scripts/get-kernel $*

build/notices/kernel-%: | build-packages
	@scripts/get-kernel $*
