// Go's own types, with values that tests/value/go.bats knows.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
)

type point struct{ X, Y int }
type celsius int32
type shape interface{ area() int }
type box struct {
	label string
	*point
}
type wrapped struct{ to *point }
type large = [20]int

func (p point) area() int { return p.X * p.Y }
func (b *box) area() int  { return len(b.label) }

//go:noinline
func basics(who string, numbers []int, words []string, data []byte, b *box) {
	runtime.KeepAlive(&who)
	fmt.Fprint(io.Discard, who, numbers, words, data, b)
}

//go:noinline
func named(m map[string]int) int { return len(m) }

//go:noinline
func numbered(m map[int]int) int { return len(m) }

//go:noinline
func bulky(m map[int8]large) int { return len(m) }

//go:noinline
func anything(v interface{}) bool { return v == nil }

//go:noinline
func measure(s shape) int { return s.area() }

//go:noinline
func failed(err error) bool { return err != nil }

//go:noinline
func divide(a, b int) (quotient int, err error) {
	if b == 0 {
		return -1, errors.New("division by zero")
	}
	return a / b, nil
}

//go:noinline
func unnamed(n int) (string, bool) { return "odd", n%2 == 1 }

//go:noinline
func single(n int) string { return "one"[:n] }

//go:noinline
func spilled(first [2]int, n int) (small int, pair [2]int32, rest [3]int8, last string) {
	return n + first[1], [2]int32{7, 8}, [3]int8{1, 2, 3}, "last"
}

//go:noinline
func deferring(n int) (doubled int, err error) {
	defer func() { doubled *= 2 }()
	return n, nil
}

//go:noinline
func whoami(id int) int { return id }

func tell(done chan bool) {
	var id int
	header := make([]byte, 64)
	fmt.Sscanf(string(header[:runtime.Stack(header, false)]), "goroutine %d", &id)
	whoami(id)
	done <- true
}

// Each size is seen, so some are seen while the map grows.
func grow(size int) {
	m := map[int]int{}
	for i := 0; i < size; i++ {
		m[i] = -i
		numbered(m)
	}
	for i := 10; i < size; i++ {
		delete(m, i)
	}
	numbered(m)
}

func main() {
	if len(os.Args) > 1 {
		var size int
		fmt.Sscan(os.Args[1], &size)
		grow(size)
		return
	}
	basics("gopher", []int{3, 1, 4}, []string{"a", "bc"}, []byte("hi"), &box{"lid", &point{1, 2}})
	named(map[string]int{"one": 1, "two": 2})
	named(map[string]int{})
	named(nil)
	bulky(map[int8]large{5: {19: 9}})
	for _, v := range []interface{}{nil, 42, "text", 2.5, celsius(-4), point{1, 2}, []int{1}} {
		anything(v)
	}
	measure(point{3, 4})
	measure(&box{"lid", nil})
	_, missing := os.Open("/no/such/file")
	for _, err := range []error{nil, io.EOF, fmt.Errorf("at %d", 7), fmt.Errorf("read: %w", io.EOF), missing} {
		failed(err)
	}
	divide(7, 2)
	divide(7, 0)
	unnamed(3)
	single(2)
	spilled([2]int{1, 2}, 3)
	deferring(4)
	done := make(chan bool)
	go tell(done)
	<-done
	go tell(done)
	<-done
}
