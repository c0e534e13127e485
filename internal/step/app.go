package step

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/workflow"
)

// timeToRevoke ends before a runner kills a cancelled job, whose report may have taken six seconds of its ten.
const timeToRevoke = 3 * time.Second

// mergeWorkflows is asked for only where branches are merged, and only if the App's owner chose to give it.
var mergeWorkflows = command.Permission{Scope: "workflows", Level: "write"}

// leaveMergeQueue is not among the permissions that /stop needs, since most repositories have no merge queue.
var leaveMergeQueue = command.Permission{Scope: "contents", Level: "write"}

// useWorkflows runs failed jobs again. An App that may only read still learns which workflows are disabled,
// and which environments wait for a person. Without that, none is and none does.
var useWorkflows = command.Permission{Scope: "actions", Level: "write"}

// signIn gets a token for what the mode does before it knows a verb.
func (s *step) signIn(ctx context.Context) (err error) {
	if s.app == (github.App{}) {
		return nil
	}
	if s.installation, err = github.SignIn(ctx, s.repo, s.app, s.hide); err != nil {
		return err
	}
	switch s.mode {
	case workflow.FillCache:
		return s.narrow(ctx, []command.Permission{{Scope: "contents", Level: "read"}})
	case workflow.GatedMerge:
		return s.narrow(ctx, command.SweepPermissions(), mergeWorkflows)
	}
	return s.narrow(ctx, command.BasePermissions(), command.CIPermissions()...)
}

// narrowToVerb gets a token for the command that was authorized, and for its chain.
func (s *step) narrowToVerb(ctx context.Context, decision authorize.Decision) error {
	if s.installation == nil {
		return nil
	}
	verbs := decision.Command.Verbs()
	if decision.Command.OnlyComments {
		verbs = decision.Command.Chain
	}
	var useful []command.Permission
	if slices.ContainsFunc(verbs, command.Verb.ReadsCI) {
		useful = command.CIPermissions()
	}
	if decision.Command.Job() == command.Develop {
		useful = append(useful, useWorkflows)
	}
	if slices.Contains(verbs, command.Stop) {
		useful = append(useful, leaveMergeQueue)
	}
	if slices.Contains(verbs, command.Resolve) {
		useful = append(useful, mergeWorkflows)
	}
	return s.narrow(ctx, decision.Config.Permissions(verbs...), useful...)
}

func (s *step) narrow(ctx context.Context, needed []command.Permission, useful ...command.Permission) error {
	if err := s.installation.Lacks(command.Levels(needed)); err != nil {
		return err
	}
	wanted := command.Levels(needed, useful)
	if s.dryRun {
		delete(wanted, mergeWorkflows.Scope) // It has no level but write.
		for scope := range wanted {
			wanted[scope] = "read"
		}
	}
	return s.installation.Narrow(ctx, wanted)
}

// signOut revokes the tokens, also when ctx has ended.
func (s *step) signOut(ctx context.Context) {
	if s.installation == nil {
		return
	}
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), timeToRevoke, fmt.Errorf("no answer within %s", timeToRevoke))
	defer cancel()
	s.log.WarnOf(s.installation.Revoke(ctx))
}

// hide keeps a secret that was made during the step out of all that is published.
func (s *step) hide(secret string) {
	s.redactor.Learn(secret)
	s.mask(secret)
}

func (s *step) mask(secret string) {
	if s.onRunner { // Anywhere else, asking for a mask would only print the secret.
		s.log.Mask(secret)
	}
}
