package worker

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/org/autoducks-action/internal/proxy"
	"github.com/org/autoducks-action/internal/sandbox"
)

// A build is the base commit, compiled in a sandbox of its own. Compilers record paths, so it serves only sandboxes that run at
// the same place. Those take turns, so a usual command makes one build, and tasks that run side by side make more.
type build struct {
	making  sync.Once
	place   *sandbox.Place
	builder *workspace
	folder  string // what each sandbox copies; empty if the build failed
	users   int    // the open sandboxes that have it
}

// maxBuilds is enough for the developers and the checks of a usual wave. Sandboxes beyond that compile for themselves.
const maxBuilds = 6

// builds are those of one command.
type builds struct {
	lock sync.Mutex
	all  []*build
	none build // It is never made, and counts the sandboxes that have no build.
}

// take picks a build whose place the new sandbox will not have to wait for.
func (b *builds) take(checkout Checkout) (taken *build) {
	b.lock.Lock()
	defer b.lock.Unlock()
	isUnused := func(it *build) bool { return it.users == 0 }
	inUse, unused := slices.DeleteFunc(append([]*build{&b.none}, b.all...), isUnused), slices.IndexFunc(b.all, isUnused)
	switch {
	case len(inUse) == 1 && (checkout.ForChecks || checkout.ReadOnly): // The only developer rests while its work is judged.
		taken = inUse[0]
	case unused >= 0:
		taken = b.all[unused]
	case checkout.ReadOnly || len(b.all) == maxBuilds: // A worker that only reads may never compile.
		taken = &b.none
	default:
		taken = new(build)
		b.all = append(b.all, taken)
	}
	taken.users++
	return taken
}

func (b *builds) release(taken *build) {
	b.lock.Lock()
	defer b.lock.Unlock()
	taken.users--
}

// close is for the command's end, when no sandbox runs.
func (b *builds) close() (err error) {
	for _, it := range b.all {
		if it.builder != nil {
			err = errors.Join(err, it.builder.Close())
		}
		if it.place != nil {
			err = errors.Join(err, it.place.Close())
		}
	}
	return err
}

// takeBuild returns the build for a new sandbox, and makes it if need be. A failure costs only time.
func (f *Factory) takeBuild(ctx context.Context, checkout Checkout) *build {
	taken := f.builds.take(checkout)
	if taken != &f.builds.none && f.setup.HasBuild() {
		taken.making.Do(func() {
			began := time.Now()
			if err := f.buildTheBase(ctx, taken); err != nil {
				f.options.Log.Infof("Each worker will build for itself: %v", err)
			}
			f.options.Log.Infof("The build took %.1f s", time.Since(began).Seconds())
		})
	}
	return taken
}

// buildTheBase runs the commit that set-up ran on and no other, so nothing that a worker wrote reaches another through a cache.
func (f *Factory) buildTheBase(ctx context.Context, b *build) (err error) {
	base := f.base
	base.Commit = base.Trusted
	if b.place, err = sandbox.NewPlace(); err != nil {
		return err
	}
	if b.builder, err = f.spareOrNewWorkspace(ctx, base); err != nil {
		return err
	}
	ws := b.builder
	ws.isBuilder, ws.refused = true, new(proxy.Blocked) // A host that the build asks for is no worker's.
	tree := ws.box.WorkDir()
	ws.box.RunAt(b.place)
	if err := ws.clone(ctx, base); err != nil {
		return err
	}
	f.startSpare(ctx, base)
	folder, err := f.setup.Build(ctx, ws, base.Trusted)
	if err == nil {
		b.folder = folder
		f.trash.add(func() error { return os.RemoveAll(tree) })
	}
	return err
}

// use must come before the sandbox is filled.
func (ws *workspace) use(b *build) {
	if b.folder != "" {
		ws.built = b.folder
		ws.box.RunAt(b.place)
	}
}
