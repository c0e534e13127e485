// Package rehearse plays the product's story offline: the real decisions and the real publishing,
// against a fake GitHub and a scripted worker. It needs no account, key, root or network.
package rehearse

import (
	"cmp"
	"context"
	"errors"

	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// Options say whose config is rehearsed.
type Options struct {
	Dir  string // a checkout, or a folder in one
	Path string // PATH, for git
}

// ErrStrangerGotIn is what a rehearsal is there to find.
var ErrStrangerGotIn = errors.New("a stranger got in; " +
	"take NONE, FIRST_TIMER and FIRST_TIME_CONTRIBUTOR out of every trusted_associations in the config")

// Story is what was played.
type Story struct {
	Config string  `json:"config"` // where it came from
	Scenes []Scene `json:"scenes"`
}

// A Scene is one thing that was tried.
type Scene struct {
	Tried  string `json:"tried"`
	Saw    string `json:"saw"`
	Result Result `json:"result"`
}

// Result is how a scene went.
type Result string

// The results.
const (
	OK   Result = "ok"
	Note Result = "note" // the config makes the story go another way, which may be what its authors want
	Fail Result = "FAIL"
)

// Run plays the scenes up to the first that fails.
func Run(ctx context.Context, options Options) (Story, error) {
	settings, err := ReadSettings(git.At(options.Dir), "")
	if err != nil {
		return Story{}, err
	}
	r := &rehearsal{workers: &scriptedWorkers{}}
	repository := fakehub.Options{Files: map[string]string{"README.md": "A repository to rehearse in.\n"}}
	if r.Stage, err = settings.Open(repository, step.Runner{Environ: []string{"PATH=" + options.Path}, Workers: r.workers}); err != nil {
		return Story{}, err
	}
	defer r.Close()
	story := Story{Config: settings.Source}
	for _, play := range []func(context.Context) (Scene, error){
		r.strangerIsDenied, r.maintainerGetsAPull, r.redCIIsFixed, r.sweepMergesIt, r.authChangeIsHeld,
		r.secondAccountIsDeniedEveryVerb, r.secondAccountIsAllowedOnceTrusted,
	} {
		scene, err := play(ctx)
		if scene.Result = cmp.Or(scene.Result, Note); err != nil {
			scene.Result = Fail
		}
		if story.Scenes = append(story.Scenes, scene); err != nil {
			return story, err
		}
	}
	return story, nil
}

const (
	stranger      = "rehearsal-stranger"
	secondAccount = "rehearsal-second-account"
	greetingFile  = "greeting.txt"
	fixFile       = "farewell.txt"
	ciFailure     = "every greeting needs a farewell"
	authFile      = "auth/session.go"
)

// A rehearsal is played on a stage that has the real repository's settings, and none of its code.
type rehearsal struct {
	*Stage
	workers *scriptedWorkers
}

func (r *rehearsal) openIssue(title string) int {
	return r.Hub.OpenIssue(fakehub.Issue{Author: r.Maintainer, Title: title, Body: title + ", please."})
}
