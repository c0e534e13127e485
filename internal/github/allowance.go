package github

import "math"

// CommandsShare of the token's hourly requests are left to commands. It is good for about six of them.
const CommandsShare = 400

// Allowance tells how many requests the token has left.
type Allowance interface {
	RateLimitRemaining() (remaining int, known bool)
}

// SpareRequests is how many may go to work that nobody has asked for, such as a sweep or a follow-up.
func SpareRequests(token Allowance) int {
	if remaining, known := token.RateLimitRemaining(); known {
		return max(remaining-CommandsShare, 0)
	}
	return math.MaxInt
}
