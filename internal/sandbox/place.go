package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Place is a path that several boxes use in turn, so that what was compiled there in one box is up to date in the next.
// A default container cannot mount, and many tools resolve links, so a box's folder is really moved there for each command.
// The folder keeps its owner and modes, and no process outlives a command, so boxes stay as closed to each other as anywhere.
type Place struct {
	path string
	turn chan struct{} // full while a box is there
}

// NewPlace claims the first free path that no uid has. The claim is a link to itself: while a box has changed places with it,
// it leads from the box's own path to the box.
func NewPlace() (*Place, error) {
	for number := range firstUID {
		path := folderOf(number)
		if err := os.Symlink(path, path); !errors.Is(err, fs.ErrExist) {
			return &Place{path, make(chan struct{}, 1)}, err
		}
	}
	return nil, errors.New("no free path was found")
}

// Close frees the path. No box may run there afterwards.
func (p *Place) Close() error { return os.Remove(p.path) }

// RunAt makes the box's next commands run at a place, or with nil at its own path.
// Home, Temp and WorkDir then name folders that are this box's only while it runs a command.
func (b *Box) RunAt(place *Place) { b.place = place }

// runsAt is the path of the box's folder as its commands see it.
func (b *Box) runsAt() string {
	if b.place != nil {
		return b.place.path
	}
	return b.dir
}

// enter waits until no other box is at the box's place, and moves it there.
func (b *Box) enter(ctx context.Context) (leave func() error, err error) {
	place := b.place
	if place == nil {
		return func() error { return nil }, nil
	}
	select {
	case place.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if _, err = os.Readlink(place.path); err == nil { // Otherwise an earlier box could not leave.
		err = exchange(b.dir, place.path)
	}
	if err != nil {
		<-place.turn
		return nil, fmt.Errorf("move the sandbox to %s: %w", place.path, err)
	}
	return func() error {
		defer func() { <-place.turn }()
		return exchange(b.dir, place.path)
	}, nil
}
