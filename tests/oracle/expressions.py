"""usage: expressions.py SEED COMPILER SONDE [OPTION...]

Writes a C program that prints the values of random expressions over its own variables, and checks
that `sonde trace` gives the same ones at a probe, as values and in a condition.
"""

import json
import random
import shlex
import subprocess
import sys

COUNT = 100
PER_CONDITION = 10
TYPES = ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long"]
TYPES += ["unsigned long", "uint8_t", "int64_t", "_Bool"]
INTEGERS = ["n", "u", "wide", "small", "global", "p->id", "p->bits", "p->signed_bits"]
INTEGERS += ["p->next->id", "p->long_bits", "p->state", "p->c[1]", "*p->c"]
INTEGERS += ["((struct job *)context)->big", "DEAD"]
INTEGERS += ["1", "7", "-3", "300", "0x80000000", "2147483648", "5u", "9UL", "'a'", "sizeof(*p)"]
INTEGERS += ["(p->next - p)", "((char *)&p->big - (char *)p)", "(p + 1)->signed_bits"]
REALS = ["p->f", "p->d", "p->next->d", "0.1", "2.5f"]

PROGRAM = """
#include <stdint.h>
#include <stdio.h>

enum state { IDLE, BUSY, DEAD };
struct job {
	int id;
	unsigned bits : 3;
	int signed_bits : 7;
	long long_bits : 20;
	enum state state;
	short c[4];
	unsigned long big;
	float f;
	double d;
	struct job *next;
};
long global = %(global)d;
volatile long sink;

#define PARAMETERS struct job *p, void *context, int n, unsigned u, long wide, signed char small
#define SHOW(x) \\
    (_Generic((x) + 0, float: 1, double: 1, default: 0) ? printf("%%.17e\\n", (double)(x)) \\
     : (x) < 0 ? printf("%%ld\\n", (long)(x)) : printf("%%lu\\n", (unsigned long)(x)))

__attribute__((noinline)) void probed(PARAMETERS)
{ sink = p->id + (long)context + n + u + wide + small; }
void show(PARAMETERS) { %(shows)s }

int main(void)
{
	struct job jobs[2] = { %(jobs)s };
	void (*volatile functions[])(PARAMETERS) = { probed, show };
	for (int i = 0; i < 2; i++)
		functions[i](jobs, jobs + 1, %(arguments)s);
}
"""


def number(rng):
    return rng.choice([rng.randint(-9, 9), rng.randint(-300, 300), rng.getrandbits(64) - 2**63 + 1])


def fill(form, *parts):
    """An expression is a pair of spellings: sonde's, and the compiler's."""
    forms = form if isinstance(form, tuple) else (form, form)
    return tuple(forms[i].format(*(part[i] for part in parts)) for i in range(2))


def real(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return fill(rng.choice(REALS))
    other = rng.choice([real, integer])(rng, depth - 1)
    form = rng.choice(
        ["({} + {})", "({1} - {0})", "({} * {})", "(-{} / 3 + {})", "((float){} + {})"]
    )
    return fill(form, real(rng, depth - 1), other)


def integer(rng, depth):
    if depth == 0 or rng.random() < 0.1:
        return fill(rng.choice(INTEGERS))
    order = rng.choice(["==", "!=", "<", "<=", ">", ">="])
    forms = [f"({{}} {op} {{}})" for op in ["+", "-", "*", "&", "|", "^", "&&", "||"]]
    forms += [f"({{}} {op} (({{}} & 15) + 1))" for op in ["/", "%", "<<", ">>"]]
    forms += ["({} + {} * {})", "({} ? {} : {})", "(-({}))", "(~{})", "(!{})", "p->c[{} & 3]"]
    forms += [f"(({rng.choice(TYPES)}){{}})"] * 3
    forms += ["({} ? p : p->next)->id", "(p + ({} & 1))->big"]
    # sonde compares integers by their mathematical values.
    forms += [(f"({{}} + 0 {order} {{}} + 0)", f"((__int128){{}} {order} (__int128){{}})")] * 2
    forms += [f"((int)p->d {order} (short){{}})", f"(p->d {order} (short){{}})"]
    return fill(rng.choice(forms), *(integer(rng, depth - 1) for _ in range(3)))


def job(rng, link):
    numbers = [str(number(rng)) for _ in range(9)]
    state = rng.choice(["IDLE", "BUSY", "DEAD"])
    reals = [str(rng.uniform(-99, 99)) for _ in range(2)]
    return "{ " + ", ".join([*numbers[:4], state, *numbers[4:], *reals, link]) + " }"


def trace(sonde, *arguments):
    command = [sonde[0], "trace", *sonde[1:], "--json", "-o", "hits", *arguments, "./program"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    with open("hits") as hits:
        return [json.loads(line) for line in hits]


def main():
    seed, compiler, *sonde = sys.argv[1:]
    rng = random.Random(int(seed))
    expressions = [(integer if i % 5 else real)(rng, 1 + i % 3) for i in range(COUNT)]
    source = PROGRAM % {
        "global": number(rng),
        "shows": "\n".join(f"SHOW({own});" for _, own in expressions),
        "jobs": f"{job(rng, 'jobs + 1')}, {job(rng, 'jobs')}",
        "arguments": ", ".join(str(number(rng)) for _ in range(4)),
    }
    flags = ["-g", "-w", "-fwrapv", "-ffp-contract=off", "-xc", "-", "-o", "program"]
    subprocess.run(shlex.split(compiler) + flags, input=source, text=True, check=True)
    truths = [json.loads(line) for line in subprocess.check_output("./program").splitlines()]

    # Adding a zero makes a number of a bool, a character or an enum. A float prints short.
    values = [
        f"v{i}=({text} + 0{'.0' * isinstance(truth, float)})"
        for i, ((text, _), truth) in enumerate(zip(expressions, truths, strict=True))
    ]
    (hit,) = trace(sonde, "--probe", "probed " + " ".join(values))
    known, wrong = [], 0
    for (text, _), truth, got in zip(expressions, truths, hit["args"].values(), strict=True):
        if got == truth and not isinstance(truth, float):
            known.append(f"{text} + 0 == {truth}")
        elif got != truth and (got is not None or "tracefs" not in sonde):
            print(f"{text} is {truth}, but sonde gives {got}")
            wrong += 1

    conditions = [
        " && ".join(known[i : i + PER_CONDITION]) for i in range(0, len(known), PER_CONDITION)
    ]
    probes = [
        word
        for i, condition in enumerate(conditions)
        for word in ("--probe", f"c{i}=probed", "--filter", condition)
    ]
    passed = {hit["event"] for hit in trace(sonde, *probes)}
    for i, condition in enumerate(conditions):
        if f"c{i}" not in passed:
            print(f"{condition} holds, but not for sonde")
            wrong += 1
    print(f"{len(known)} integers agree, {wrong} wrong")
    return wrong > 0 or len(known) < COUNT // 3


sys.exit(main())
