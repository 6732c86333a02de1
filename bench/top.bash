# shellcheck shell=bash
# The most memory that top takes, while large programs come and go.

echo 'int main(void) { return 0; }' >empty.c
echo 'fn main() {}' >empty.rs
cat >programs <<'END'
for round in 1 2 3; do
	gcc -O2 empty.c -o empty
	clang -O2 empty.c -o empty
	rustc empty.rs -o empty
	gdb -batch -ex 'print 1' empty
	python3 -c 'import decimal, json, ssl'
done >/dev/null 2>&1
sleep 1
awk '/^Vm(HWM|RSS)/ { print $2 * 1024 / 1e6 }' "/proc/$PPID/status" | xargs >sizes
END
"$SONDE" top --stdio -g bash programs >/dev/null 2>&1
read -r most last <sizes
row 'top -g over large programs: memory at the end, and its limit' MB "$last" 120 1
row 'top -g over large programs: most memory, and its limit' MB "$most" 120 1
