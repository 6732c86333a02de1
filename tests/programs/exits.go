// Results of each shape, and frames of each size that has its own check of the stack.
package main

type mixed struct {
	small int8
	large int64
}

var sink int

//go:noinline
func small(n int) int { return number(n) + 1 }

//go:noinline
func large(n int) int {
	var pad [64]int
	pad[n] = n
	return number(pad[sink])
}

//go:noinline
func huge(n int) int {
	var pad [4096]int
	pad[n] = n
	return number(pad[sink])
}

//go:noinline
func number(n int) int { return n * 3 }

//go:noinline
func text(n int) (named string) { return "text"[n:] }

//go:noinline
func fields(n int) mixed { return mixed{int8(n), 7} }

//go:noinline
func array(n int) [2]int { return [2]int{n, 2} }

//go:noinline
func several(n int) (_ int, ok bool) { return n, true }

//go:noinline
func defers(n int) int {
	defer func() { sink++ }()
	return number(n)
}

func main() {
	several(small(1) + large(2) + huge(3) + len(text(1)) + int(fields(1).large) + array(1)[0])
	defers(1)
}
