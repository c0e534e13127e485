package github

import "time"

// Age makes the repository's token older by that much.
func (i *Installation) Age(by time.Duration) {
	lease := &i.forRepo
	current := &lease.issued[len(lease.issued)-1]
	lease.renewAt, current.ExpiresAt = lease.renewAt.Add(-by), current.ExpiresAt.Add(-by)
}
