#include "cmd/released_flags.h"

/* clang-format off */
const struct released_flags released_flags[] = {
	/* 0.1 */
	{ "trace",
	  "all-cpus call-graph cgroup comm cpu delay depth duration errno-summary event exec expr "
	  "failure filter filter-pids force force-btf help input json kernel-syscall-graph "
	  "libtraceevent_print max-events max-probes max-stack min-stack mmap-pages module "
	  "no-comm no-inherit no-inlines no-syscalls output pf pid print-sample probe "
	  "proc-map-timeout quiet sched show-on-off-events sort-events source summary switch-off "
	  "switch-on syscalls tid time tool_stats uid verbose vmlinux with-summary" },
	{ "probe",
	  "add bootconfig cache definition del demangle demangle-kernel dry-run exec externs "
	  "filter force funcs help line list max-probes module no-demangle no-inlines quiet range "
	  "source symfs target-ns vars verbose vmlinux" },
	{ "record",
	  "affinity aio all-cgroups all-cpus all-kernel all-user aux-sample branch-any "
	  "branch-filter buildid-all buildid-mmap call-graph cgroup clockid code-page-size "
	  "compression-level control count cpu data data-page-size debuginfod delay depth dry-run "
	  "event exclude-perf exec filter freq help intr-regs kcore kernel-callchains max-probes "
	  "max-size max-stack mmap-flush mmap-pages module namespaces no-bpf-event no-buffering "
	  "no-buildid no-buildid-cache no-inherit no-inlines no-samples num-thread-synthesize "
	  "off-cpu output overwrite per-thread period phys-data pid probe proc-map-timeout quiet "
	  "raw-samples realtime running-time sample-cpu sample-identifier setup-filter snapshot "
	  "source stat strict-freq switch-events switch-max-files switch-output "
	  "switch-output-event synth tail-synthesize threads tid timestamp timestamp-boundary "
	  "timestamp-filename transaction uid user-callchains user-regs verbose vmlinux weight" },
	{ "script",
	  "Latency addr-range addr2line all-cpus call-ret-trace call-trace comms cpu debug-mode "
	  "deltatime demangle demangle-kernel dlarg dlfilter dsos dump-raw-trace "
	  "dump-unsorted-raw-trace fields force full-source-path gen-script graph-function "
	  "guest-code guestkallsyms guestmodules guestmount guestvmlinux header header-only help "
	  "hide-call-graph inline input insn-trace itrace kallsyms list list-dlfilters max-blocks "
	  "max-stack no-demangle no-inline no-itrace ns per-event-dump pid reltime script "
	  "show-bpf-events show-cgroup-events show-info show-kernel-path show-lost-events "
	  "show-mmap-events show-namespace-events show-on-off-events show-round-events "
	  "show-switch-events show-task-events show-text-poke-events stitch-lbr stop-bt "
	  "switch-off switch-on symbols symfs tid time verbose vmlinux xed" },
	{ "report",
	  "addr2line asm-raw branch-history branch-stack call-graph children column-widths comms "
	  "cpu demangle demangle-kernel disable-order disassembler-style dsos dump-raw-trace "
	  "exclude-other field-separator fields force full-source-path group group-sort-idx gtk "
	  "header header-only help hide-unresolved hierarchy ignore-callees ignore-vmlinux inline "
	  "input inverted itrace kallsyms max-stack mem-mode mmaps modules no-children "
	  "no-demangle no-group no-inline no-skip-empty ns objdump parent percent-limit "
	  "percent-type percentage pid prefix prefix-strip pretty quiet raw-trace samples "
	  "show-cpu-utilization show-info show-nr-samples show-on-off-events show-ref-call-graph "
	  "show-total-period showcpuutilization skip-empty socket-filter sort source stats stdio "
	  "stdio-color stitch-lbr switch-off switch-on symbol-filter symbols symfs tasks threads "
	  "tid time time-quantum total-cycles tui verbose vmlinux" },
	{ "top",
	  "addr2line all-cgroups all-cpus all-kernel all-user asm-raw branch-any branch-filter "
	  "branch-history call-graph cgroup children column-widths comms count count-filter cpu "
	  "delay demangle demangle-kernel disassembler-style dsos dump-symtab entries event "
	  "fields filter force freq group-sort-idx help hide_kernel_symbols hide_user_symbols "
	  "hierarchy ignore-callees ignore-vmlinux inline kallsyms max-stack mmap-pages "
	  "namespaces no-bpf-event no-children no-demangle no-inherit no-inline "
	  "num-thread-synthesize objdump overwrite percent-limit percentage pid prefix "
	  "prefix-strip proc-map-timeout raw-trace realtime show-nr-samples show-on-off-events "
	  "show-total-period sort source stdio stitch-lbr switch-off switch-on sym-annotate "
	  "symbols symfs tid tui uid verbose vmlinux zero" },
	{ "export",
	  "comms cpu demangle diff event force format help icicle inline input inverted kallsyms "
	  "max-stack no-demangle no-inline output period periods pid quiet symfs tid time title "
	  "verbose vmlinux" },
	{ "diff",
	  "baseline-only comms compute cpu cycles-hist demangle dsos dump-raw-trace "
	  "field-separator force formula help kallsyms modules no-demangle order percentage "
	  "period pid quiet sort stream symbols symfs tid time verbose" },
	{ "stat",
	  "all-cpus all-kernel all-user append big-num bpf-attr-map bpf-counters bpf-prog cgroup "
	  "control cpu cputype delay detailed event field-separator filter for-each-cgroup help "
	  "hybrid-merge interval-clear interval-count interval-print iostat json-output log-fd "
	  "metric-no-group metric-no-merge metric-no-threshold metric-only metrics no-aggr "
	  "no-big-num no-csv-summary no-inherit no-merge no-scale null output per-cache "
	  "per-cluster per-core per-die per-node per-socket per-thread percore-show-thread pid "
	  "post pre quiet record-tpebs repeat scale smi-cost summary sync table td-level tid "
	  "timeout topdown transaction verbose" },
	{ "list",
	  "cputype debug deprecated desc details help json long-desc no-desc output raw-dump unit" },
	{ "evlist", "force freq group help input trace-fields verbose" },
	{ "archive", "all force help input output symfs unpack verbose with-vmlinux" },
	{ "buildid-list", "force help input kernel kernel-maps verbose vmlinux-path with-hits" },
	{ "buildid-cache",
	  "add debuginfod force help kcore list missing purge purge-all remove target-ns update "
	  "verbose" },
	{ "test", "dont-fork dso help objdump parallel sequential skip verbose workload" },
	{ "doctor", "help verbose" },
	{ "check", "help quiet" },
	{ "version", "build-options help" },
	/* 0.2 */
	{ "trace",
	  "all-cpus by call-graph cgroup comm cpu debug-dir delay depth descendants duration "
	  "engine errno-summary event exec expr failure filter filter-pids force force-btf help "
	  "input interpreter-frames interval json kernel-syscall-graph key libtraceevent_print "
	  "max-bytes max-events max-items max-overhead max-probes max-stack measure members "
	  "min-stack mmap-pages module no-comm no-inherit no-inlines no-syscalls output pending "
	  "pf pid print-sample probe proc-map-timeout quiet return-probes sched "
	  "show-on-off-events sort-events source summary switch-off switch-on syscalls tid time "
	  "tool_stats top tree uid until verbose vmlinux wait watch watch-reads with-summary "
	  "within" },
	{ "probe",
	  "add bootconfig cache debug-dir definition del demangle demangle-kernel dry-run exec "
	  "externs filter force funcs help line list max-probes module no-demangle no-inlines "
	  "quiet range source symfs target-ns vars verbose vmlinux" },
	{ "record",
	  "affinity aio all-cgroups all-cpus all-kernel all-user aux-sample branch-any "
	  "branch-filter buildid-all buildid-mmap call-graph cgroup clockid code-page-size "
	  "compression-level control count cpu data data-page-size debug-dir debuginfod delay "
	  "depth descendants dry-run duration engine event exclude-perf exec filter freq help "
	  "intr-regs kcore keep kernel-callchains key max-bytes max-items max-overhead "
	  "max-probes max-size max-stack mmap-flush mmap-pages module namespaces no-bpf-event "
	  "no-buffering no-buildid no-buildid-cache no-inherit no-inlines no-no-buildid "
	  "no-no-buildid-cache no-samples num-thread-synthesize off-cpu output overwrite "
	  "per-thread period phys-data pid probe proc-map-timeout quiet raw-samples realtime "
	  "return-probes running-time sample-cpu sample-identifier setup-filter snapshot "
	  "snapshot-on source stat strict-freq switch-events switch-max-files switch-output "
	  "switch-output-event synth tail-synthesize threads tid timestamp timestamp-boundary "
	  "timestamp-filename transaction tree uid until user-callchains user-regs verbose "
	  "vmlinux wait wall watch watch-reads weight within" },
	{ "script",
	  "Latency addr-range addr2line all-cpus call-ret-trace call-trace comms cpu debug-dir "
	  "debug-mode deltatime demangle demangle-kernel dlarg dlfilter dsos dump-raw-trace "
	  "dump-unsorted-raw-trace fields force full-source-path gen-script graph-function "
	  "guest-code guestkallsyms guestmodules guestmount guestvmlinux header header-only "
	  "help hide-call-graph inline input insn-trace itrace kallsyms list list-dlfilters "
	  "max-blocks max-stack no-demangle no-inline no-itrace ns per-event-dump pid reltime "
	  "script show-bpf-events show-cgroup-events show-info show-kernel-path "
	  "show-lost-events show-mmap-events show-namespace-events show-on-off-events "
	  "show-round-events show-switch-events show-task-events show-text-poke-events "
	  "stitch-lbr stop-bt switch-off switch-on symbols symfs tid time verbose vmlinux xed" },
	{ "report",
	  "addr2line asm-raw branch-history branch-stack call-graph children column-widths "
	  "comms cpu debug-dir demangle demangle-kernel disable-order disassembler-style dsos "
	  "dump-raw-trace exclude-other field-separator fields focus fold force "
	  "full-source-path group group-sort-idx gtk header header-only help hide-unresolved "
	  "hierarchy ignore ignore-callees ignore-vmlinux inline inline-self input "
	  "interpreter-frames inverted itrace json kallsyms max-stack mem-mode mmaps modules "
	  "no-children no-demangle no-group no-inline no-skip-empty ns objdump parent "
	  "percent-limit percent-type percentage pid prefix prefix-strip pretty quiet raw-trace "
	  "samples short-names show-cpu-utilization show-info show-nr-samples "
	  "show-on-off-events show-ref-call-graph show-total-period showcpuutilization "
	  "skip-empty socket-filter sort source source-map state stats stdio stdio-color "
	  "stitch-lbr switch-off switch-on symbol-filter symbols symfs tasks threads tid time "
	  "time-quantum total-cycles tui verbose vmlinux wakers weight" },
	{ "annotate",
	  "addr2line asm-raw children comms cpu data-type debug-dir demangle demangle-kernel "
	  "disassembler-style dsos dump-raw-trace focus fold force full-paths group gtk help "
	  "ignore ignore-vmlinux input insn-stat itrace kallsyms modules no-asm-raw no-children "
	  "no-demangle no-source objdump percent-limit percent-type pid prefix prefix-strip "
	  "print-line quiet short-names show-nr-samples show-total-period skip-empty "
	  "skip-missing source source-map source-only stdio stdio-color stdio2 symbol symfs tid "
	  "time tui type-stat verbose vmlinux" },
	{ "top",
	  "addr2line all-cgroups all-cpus all-kernel all-user asm-raw branch-any branch-filter "
	  "branch-history call-graph cgroup children column-widths comms count count-filter cpu "
	  "debug-dir delay demangle demangle-kernel descendants disassembler-style dsos "
	  "dump-symtab entries event fields filter focus fold force freq group-sort-idx help "
	  "hide_kernel_symbols hide_user_symbols hierarchy ignore ignore-callees ignore-vmlinux "
	  "inline inline-self interpreter-frames kallsyms max-stack mmap-pages namespaces "
	  "no-bpf-event no-children no-demangle no-inherit no-inline num-thread-synthesize "
	  "objdump overwrite percent-limit percentage pid prefix prefix-strip proc-map-timeout "
	  "raw-trace realtime short-names show-nr-samples show-on-off-events show-total-period "
	  "sort source source-map state stdio stitch-lbr switch-off switch-on sym-annotate "
	  "symbols symfs tid tui uid verbose vmlinux wall zero" },
	{ "stacks",
	  "descendants help interpreter-frames json no-demangle no-inline no-lines pid quiet "
	  "stop symfs verbose" },
	{ "export",
	  "absolute comms cpu debug-dir demangle diff event focus fold force format help icicle "
	  "ignore inline input interpreter-frames inverted kallsyms max-stack no-demangle "
	  "no-inline output period periods pid quiet short-names state symfs tid time title "
	  "verbose vmlinux weight" },
	{ "diff",
	  "absolute baseline-only comms compute cpu cycles-hist debug-dir demangle dsos "
	  "dump-raw-trace field-separator focus fold force formula help ignore inline "
	  "inline-self kallsyms modules no-demangle no-inline noise order percentage period pid "
	  "quiet short-names sort state stream symbols symfs tid time verbose" },
	{ "stat",
	  "all-cpus all-kernel all-user append big-num bpf-attr-map bpf-counters bpf-prog "
	  "cgroup control cpu cputype delay descendants detailed event field-separator filter "
	  "for-each-cgroup help hybrid-merge interval-clear interval-count interval-print "
	  "iostat json-output log-fd metric-no-group metric-no-merge metric-no-threshold "
	  "metric-only metrics no-aggr no-big-num no-csv-summary no-inherit no-merge no-scale "
	  "null output per-cache per-cluster per-core per-die per-node per-socket per-thread "
	  "percore-show-thread pid post pre quiet record-tpebs repeat scale smi-cost summary "
	  "sync table td-level tid timeout topdown transaction verbose" },
	{ "archive",
	  "all force help input output symfs unpack verbose with-vmlinux zstd" },
};
/* clang-format on */

const size_t released_flags_count = COUNT(released_flags);
