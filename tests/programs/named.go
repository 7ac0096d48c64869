// Spends its time in a method, below main.work.
package main

type counter struct{ sum uint64 }

//go:noinline
func (c *counter) spin() {
	for i := uint64(0); i < 100000000; i++ {
		c.sum = c.sum*31 + i
	}
}

//go:noinline
func work() {
	new(counter).spin()
}

func main() {
	work()
}
