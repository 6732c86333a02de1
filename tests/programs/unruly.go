// Within work(), goroutines change threads, grow their stacks, panic and end. See unruly.c.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
)

var begun, returned, deferred int32

//go:noinline
func work(n int, action func(int)) int {
	var pad [256]int
	atomic.AddInt32(&begun, 1)
	pad[n] = n
	action(n)
	atomic.AddInt32(&returned, 1)
	return 2*pad[n] + 1
}

func act(n int) {
	runtime.Gosched()
	switch {
	case n >= 10:
		work(n-10, act)
	case n == 1:
		panic(n)
	case n == 2:
		runtime.Goexit()
	case n == 3:
		runtime.GC()
	}
}

func main() {
	var group sync.WaitGroup
	for n := 200; n < 206; n++ {
		group.Add(1)
		go func(n int) {
			defer group.Done()
			defer func() {
				recover()
				atomic.AddInt32(&deferred, 1)
			}()
			work(n, act)
		}(n)
	}
	group.Wait()
	fmt.Println(begun, returned, "deferred", deferred)
	os.Exit(3)
}
