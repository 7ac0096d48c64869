// Goroutines whose stacks grow and move inside a traced function. It behaves as traced_main.h describes.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

//go:noinline
func descend(depth int) int {
	var frame [64]int
	frame[depth%64] = depth
	if depth == 0 {
		runtime.GC()
		return 0
	}
	return descend(depth-1) + frame[depth%64]
}

func main() {
	start := make(chan os.Signal, 1)
	signal.Notify(start, syscall.SIGUSR1)
	fmt.Println("ready")
	<-start
	results := make(chan int)
	for i := 0; i < 8; i++ {
		go func() { results <- descend(300) }()
	}
	sum := 0
	for i := 0; i < 8; i++ {
		sum += <-results
	}
	fmt.Println("result", sum)
}
