# A thin front for Meson. Each target installs the Debian packages that it lacks.
BUILD ?= build
MESON_OPTIONS ?=
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 30

.PHONY: all demo test test-sanitized test-threads test-kernel test-arch fuzz lint format bench
.PHONY: test-old-kernels test-toolchains test-perf-suite test-packages sanitized cross static install deb clean

all:
	@scripts/install-packages build
	@scripts/configure $(BUILD) $(MESON_OPTIONS)
	@ninja -C $(BUILD)

demo: all
	@scripts/install-packages demo
	@scripts/demo $(BUILD)/sonde

test:
	@scripts/install-packages build demo test install
	@scripts/configure $(BUILD) $(MESON_OPTIONS)
	@ninja -C $(BUILD)
	@tests/run $(BUILD) $(TESTS)

# Line tables are all that a sanitizer's report needs. -O1 -g takes over twice as long to compile.
QUICKLY = -Doptimization=g -Ddebug=false -Dc_args=-g1
SANITIZED = BUILD=build/sanitized \
	MESON_OPTIONS='-Db_sanitize=address,undefined $(QUICKLY) -Dwerror=true'

sanitized:
	@$(MAKE) --no-print-directory all $(SANITIZED)

test-sanitized:
	@$(MAKE) --no-print-directory test $(SANITIZED)

# TSan cannot place its shadow memory under the wide address randomisation of newer kernels.
# The handler of SIGBUS allocates, which is safe there: see src/cmd/cut_files.c.
test-threads:
	@TSAN_OPTIONS=halt_on_error=1:abort_on_error=1:report_signal_unsafe=0 \
		setarch --addr-no-randomize \
		$(MAKE) --no-print-directory test BUILD=build/threads \
		MESON_OPTIONS='-Db_sanitize=thread $(QUICKLY)'

test-kernel: all
	@scripts/install-packages demo test
	@tests/run-kernel $(BUILD) $(TESTS)

KERNELS = 5.10 6.1

test-old-kernels: all
	@scripts/install-packages demo test
	@status=0; for kernel in $(KERNELS); do \
		tests/run-old-kernels $(BUILD) $$kernel $(TESTS) || status=1; \
	done; exit $$status

# The libraries of C++, Go and Rust change their layouts, so values are tested with the newest too.
NEWEST = $(CURDIR)/build/newest

test-toolchains: all
	@scripts/install-packages demo test
	@test -d $(NEWEST) || micromamba create -q -y -p $(NEWEST) -c conda-forge go-nocgo rust \
		gxx clangxx libcxx-devel
	@env -u GOROOT PATH=$(NEWEST)/bin:$$PATH tests/run $(BUILD) value/go value/rust
	@SONDE_TOOLCHAIN=$(NEWEST) tests/run $(BUILD) value/cxx
	@set -e; for version in 3.11 3.12 3.13 3.14; do \
		folder=$(NEWEST)-python$$version; \
		test -d $$folder || micromamba create -q -y -p $$folder -c conda-forge python=$$version; \
		SONDE_PYTHON=$$folder/bin/python3 tests/run $(BUILD) process/python; \
	done

test-packages:
	@scripts/install-packages demo test
	@tests/run-packages

test-perf-suite: all
	@tests/run-perf-suite $(BUILD)

# ARCH is arm64, ppc64el or s390x; without it, all three.
ARCHES = $(or $(ARCH),arm64 ppc64el s390x)

# SHORT=1 makes a quick build, and runs a few minutes of tests in each guest.
CROSS_OPTIONS = $(if $(SHORT),-Doptimization=0 -Ddebug=false) $(MESON_OPTIONS)

cross:
	@for arch in $(ARCHES); do scripts/cross-build $$arch $(CROSS_OPTIONS) || exit; done

test-arch: all cross
	@scripts/install-packages demo test
	@tests/run-arch $(ARCHES)

fuzz: all
	@scripts/install-packages fuzz
	@scripts/fuzz $(BUILD)/sonde $(FUZZ_SECONDS) $(FUZZERS)

lint: all
	@scripts/install-packages lint
	@scripts/lint $(BUILD)

format:
	@git ls-files -co --exclude-standard '*.[ch]' '*.cpp' | xargs clang-format -i

bench: all
	@scripts/install-packages demo bench
	@bench/run $(BUILD)/sonde $(BENCHMARKS)

static:
	@$(MAKE) --no-print-directory all BUILD=build/static \
		MESON_OPTIONS='-Dstatic=true -Dprefer_static=true -Ddebug=false'
	@echo 'build/static/sonde needs no other file. It leaves out debuginfod, and user names that'
	@echo 'are not in /etc/passwd.'

install: all
	@scripts/install-packages install
	@packaging/install $(BUILD)/sonde "$(DESTDIR)$(PREFIX)"

deb: all
	@scripts/install-packages install deb
	@packaging/make-deb $(BUILD)/sonde .

clean:
	rm -rf build sonde_*.deb
