package worker

import (
	"sync"

	"golang.org/x/sync/errgroup"
)

// maxDeletions bounds the disk that finished workers hold. It lets one command end without waiting:
// the set-up, a developer, a reviewer and one more.
const maxDeletions = 4

// trash deletes in the background, since deleting a large tree can take longer than writing it.
// A box keeps its uid, and stays closed to every other, until its last file is gone.
type trash struct {
	limiting  sync.Once
	deletions errgroup.Group
}

// add waits only while maxDeletions are under way.
func (t *trash) add(remove func() error) {
	t.limiting.Do(func() { t.deletions.SetLimit(maxDeletions) })
	t.deletions.Go(remove)
}

// close waits for every deletion, except in a container that is about to be deleted whole.
func (t *trash) close(disposable bool) error {
	if disposable {
		return nil
	}
	return t.deletions.Wait()
}
