# What the seeds of the DWARF fuzzers share.
# shellcheck shell=bash
SOURCE=$(realpath "${BASH_SOURCE[0]%/*}/../programs/fuzzed.cpp")

# Builds small libraries in the current folder, in each version of DWARF.
build_programs() {
	local small=(-shared -fPIC -nostdlib -fno-exceptions '-Wl,-z,noseparate-code,-z,norelro')
	g++ "$SOURCE" "${small[@]}" -gdwarf-5 -O2 -o gcc5
	g++ "$SOURCE" "${small[@]}" -gdwarf-2 -O0 -o gcc2
	g++ "$SOURCE" "${small[@]}" -gdwarf-4 -Os -fdebug-types-section -o gcc4
	clang++ "$SOURCE" "${small[@]}" -gdwarf-5 -O2 -o clang5
}

# Replaces each file in the current folder with these of its sections, as sections.h splits them.
keep_sections() {
	local program name
	for program in *; do
		for name; do
			: >"$HOME/section"
			objcopy --dump-section ".debug_$name=$HOME/section" "$program" /dev/null 2>/dev/null || true
			cat "$HOME/section"
			[[ $name == "${*: -1}" ]] || printf SECTION
		done >"$HOME/joined"
		mv "$HOME/joined" "$program"
	done
}

# write_tangled_memory START: files of words that are small numbers, or point into their own file
# when that lies at START. The first word of each is its number.
write_tangled_memory() {
	python3 - "$1" <<'END'
import random, struct, sys
start = int(sys.argv[1], 0)
for number in range(128):
    pick = random.Random(number).choice
    words = [pick([0, pick(range(5)), pick(range(256)), start + 8 * pick(range(128)), start + 8 * pick(range(128))])
             for _ in range(127)]
    with open(f"memory{number}", "wb") as out:
        out.write(struct.pack("=128Q", number, *words))
END
}
