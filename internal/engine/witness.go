package engine

// Witness is told what one launch does, from several goroutines.
type Witness interface {
	// Printed and Ran are the worker's word. A line is good only during the call.
	Printed(line []byte)
	Ran(command string)
	// Spent and Refused come from the proxies, which a worker cannot talk round.
	Spent(inputTokens, outputTokens int, usd float64)
	Refused(hosts []string)
}

// Nobody is the witness of a job that has none.
type Nobody struct{}

// Printed does nothing.
func (Nobody) Printed([]byte) {}

// Ran does nothing.
func (Nobody) Ran(string) {}

// Spent does nothing.
func (Nobody) Spent(int, int, float64) {}

// Refused does nothing.
func (Nobody) Refused([]string) {}
