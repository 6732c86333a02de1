# The share of functions whose probe lies on an instruction that the kernel emulates.
# shellcheck shell=bash
ninja -C "${SONDE%/*}" --quiet cheap-hits
"${SONDE%/*}/cheap-hits" "$(realpath "$(gcc -print-file-name=libc.so.6)")"
"${SONDE%/*}/cheap-hits" "$(find /usr/lib -maxdepth 2 -name 'libLLVM*.so*' -type f | sort -V | tail -1)"
