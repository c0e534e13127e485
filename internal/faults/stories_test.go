package faults

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func stories() []story {
	return []story{
		allowed(), strangerDenied(), denyListed(),
		executed(), limited(), signed(), planned(), fixed(),
		labelled(), fixedInline(), stopped(), dropped(), dispatched(),
		resolved("the base is merged in", "later.txt", ""), resolved("a conflict is resolved", "quack1.txt", `\.git/|/labels`), agentRun(),
		roundFound(), forksRunIgnored(), leaverReported(), fixedUnasked(),
		asApp(allowed()), asApp(executed()), mergedByAnApp(),
		allowedByPolicy(), deniedByPolicy(), heldByPolicy(),
		merged(), heldForItsPaths(), heldForItsManifest(),
		updated(), mergedAfterAnUpdate(), enqueued(), dequeued(), failedInTheQueue(), mergedByTheQueue(),
		heldBy("a failed check", "check-runs", func(w *world, head string) {
			w.AddCheckRun(head, fakehub.CheckRun{Name: "lint", App: "linter", Conclusion: "failure"})
		}),
		heldBy("a failed status", "/status$", func(w *world, head string) {
			w.AddStatus(head, fakehub.Status{Context: "deploy", State: "failure"})
		}),
		heldBy("a run that did not start", "actions/runs", func(w *world, head string) {
			w.AddWorkflowRun(head, fakehub.WorkflowRun{Name: "Nightly", Conclusion: "startup_failure"})
		}),
		heldBy("an objection", "/reviews|/permission", func(w *world, _ string) {
			w.Review(2, fakehub.Review{Author: maintainer, State: "CHANGES_REQUESTED"})
		}),
	}
}

func commanded(name string, commander fakehub.Person) story {
	return story{
		name: name, mode: "authorize",
		config: `{"security": {"deny": ["@acme/banned"], "allow": ["@acme/friends"], "codeowners": true}}`,
		arrange: func(w *world) {
			w.AddPerson(commander)
			w.AddTeam("banned", "bert")
			w.AddTeam("friends")
			w.execute(commander.Login)
		},
	}
}

func allowed() story {
	s := commanded("a private member is allowed", fakehub.Person{Login: "pia", Member: true, Private: true})
	s.permissions, s.no = map[string]string{"contents": "read"}, "/members/"
	s.wrong = func(w *world, ran result) string {
		hidden := slices.ContainsFunc(w.Requests(), func(r fakehub.Request) bool {
			return strings.Contains(r.Path, "/members/") && (r.Status == 403 || r.Status == 404)
		})
		return when(strings.Contains(ran.Log, "may not run") && !hidden, "a failed look-up made a stranger of a member")
	}
	s.unfinished = func(_ *world, ran result) string { return when(ran.Exit != step.ExitOK, "the command is not allowed") }
	return s
}

func denied(s story) story {
	s.permissions = map[string]string{"contents": "read", "issues": "write"}
	s.wrong = func(_ *world, ran result) string { return when(ran.Exit == step.ExitOK, "the command was allowed") }
	s.unfinished = func(w *world, ran result) string {
		thread := w.Comments(1)
		return cmp.Or(
			when(ran.Exit != step.ExitDenied, "the command is not denied"),
			when(len(thread) < 2 || len(thread[0].Reactions) != 1, "the denial is not answered"))
	}
	return s
}

func strangerDenied() story {
	return denied(commanded("a stranger is denied", fakehub.Person{Login: "mallory"}))
}

func denyListed() story {
	s := denied(commanded("a member on the deny list is denied", fakehub.Person{Login: "bert", Member: true, Role: fakehub.Admin}))
	s.no = "/memberships/|autoducks.json"
	return s
}

func executed() story {
	return story{
		name: "an issue is executed", mode: "run-agent", config: "{}", heavy: true,
		permissions: map[string]string{"contents": "write", "issues": "write", "pull-requests": "write"},
		arrange:     func(w *world) { w.execute(maintainer) },
		wrong:       func(w *world, ran result) string { return cmp.Or(w.readyWithoutReview(), w.lostWork(ran)) },
		unfinished: func(w *world, ran result) string {
			if ran.Exit != step.ExitOK || len(w.Pulls()) == 0 || !slices.Contains(w.Pulls()[0].Labels, readyLabel) || w.Pulls()[0].Draft {
				return "no pull request is ready"
			}
			filed := slices.ContainsFunc(w.Issues(), func(issue fakehub.Issue) bool { return strings.Contains(issue.Title, findingText) })
			return cmp.Or(
				when(!filed, "the finding is not filed"),
				when(!strings.Contains(w.thread(1), "is marked ready"), "the status does not say so"))
		},
	}
}

func fixed() story {
	s := executed()
	s.name = "a pull request is fixed"
	s.permissions["checks"], s.permissions["statuses"], s.permissions["actions"] = "read", "read", "read"
	delivered := s.unfinished
	s.arrange = func(w *world) {
		w.execute(maintainer)
		if ran := w.run(); delivered(w, ran) != "" {
			w.T.Fatalf("there is nothing to fix:\n%s", ran.Log)
		}
		w.ResetRequests()
		w.crew.answers = 0
		w.commandOn(2, maintainer, "/fix Quack twice.")
	}
	s.unfinished = func(w *world, ran result) string {
		commits, _ := w.Log(w.Pull(2).Head)
		return cmp.Or(
			delivered(w, ran), when(len(commits) < 3, "the fix is not on the branch"),
			when(!strings.Contains(w.thread(2), "is marked ready"), "the status of the fix does not say so"))
	}
	return s
}

func planned() story {
	s := executed()
	s.name, s.config, s.no = "an issue is designed, planned and executed", `{"orchestrator": {"plan_first": true}}`, "autoducks.json"
	delivered := s.unfinished
	s.unfinished = func(w *world, ran result) string {
		open := slices.ContainsFunc(w.Issues(), func(issue fakehub.Issue) bool {
			return slices.Contains(issue.Labels, "Task") && issue.State == "open"
		})
		return cmp.Or(delivered(w, ran), when(len(w.Issues()) != 4, "the tasks are not filed"), when(open, "a task is still open"))
	}
	return s
}

func (w *world) thread(number int) (text string) {
	for _, comment := range w.Comments(number) {
		text += comment.Body
	}
	return text
}

func (w *world) readyWithoutReview() string {
	return when(slices.ContainsFunc(w.Pulls(), func(pull fakehub.Pull) bool {
		reviewed := slices.Contains(w.crew.reviewed, pull.HeadSHA) && strings.Contains(w.thread(pull.Number), findingText)
		return slices.Contains(pull.Labels, readyLabel) && !reviewed
	}), "work that has no review is labelled ready")
}

// lostWork finds what a worker made that is neither in the issue, nor on a branch that the summary names, nor in the summary.
func (w *world) lostWork(ran result) string {
	for _, piece := range w.crew.made {
		pushed := slices.ContainsFunc(w.Branches(), func(branch string) bool {
			if branch == w.DefaultBranch || !strings.Contains(ran.Summary, branch) {
				return false
			}
			_, err := w.ReadFile(branch, piece)
			return err == nil
		})
		kept := strings.Contains(ran.Summary, piece) &&
			(strings.Contains(ran.Summary, "The change is kept") || strings.Contains(ran.Summary, "What would have been written"))
		if !pushed && !kept && !strings.Contains(w.Issue(1).Body, piece) {
			return "nothing says where this is: " + piece
		}
	}
	return ""
}

// offer opens #2 for the issue, as the agent leaves it, with CI that has passed.
func (w *world) offer(login, file string) (head string) {
	w.SyntheticPull(fakehub.Pull{Author: login}, fakehub.Modified(file)...)
	return w.markReady(login)
}

func (w *world) markReady(login string) (head string) {
	head = w.Pull(2).HeadSHA
	w.EditBody(2, login, state.PullMarker.Stamp(state.Pull{Issue: 1, ReadyHead: head}, "Refs #1"))
	w.Label(2, login, readyLabel)
	w.passCI(head)
	return head
}

func (w *world) passCI(head string) {
	w.AddWorkflowRun(head, fakehub.WorkflowRun{Conclusion: "success", Jobs: []fakehub.CheckRun{{Name: "test", Conclusion: "success"}}})
	w.AddStatus(head, fakehub.Status{Context: "coverage", State: "success"})
}

func merged() story {
	return story{
		name: "a pull request is merged", mode: "gated-merge", config: "{}", no: "DELETE .*/refs/",
		permissions: map[string]string{
			"actions": "read", "checks": "read", "statuses": "read", "contents": "write", "issues": "write", "pull-requests": "write",
		},
		arrange: func(w *world) { w.offer(fakehub.ActionsBot, "cart/total.go") },
		wrong: func(w *world, _ result) string {
			return cmp.Or(
				when(slices.ContainsFunc(w.Merges(), func(m fakehub.Merge) bool { return m.PinnedSHA != m.SHA }),
					"the merge was not bound to its commit"),
				when(!w.Pull(2).Merged && (w.Issue(1).State != "open" || len(w.Branches()) == 1), "it was tidied away without a merge"))
		},
		unfinished: func(w *world, ran result) string {
			// A branch that GitHub refuses to delete is left for a person, with a warning.
			refused := slices.ContainsFunc(w.Writes(), func(r fakehub.Request) bool {
				return r.Method == http.MethodDelete && (r.Status == 403 || r.Status == 422)
			})
			return cmp.Or(
				when(ran.Exit != step.ExitOK || !w.Pull(2).Merged, "it is not merged"),
				when(w.Issue(1).State == "open", "the issue is open"),
				when(len(w.Branches()) > 1 && !refused, "the branch is left"))
		},
	}
}

func heldBy(name, only string, obstruct func(w *world, head string)) story {
	return story{
		name: "it is held by " + name, mode: "gated-merge", config: "{}", only: only, no: "/permission",
		arrange: func(w *world) { obstruct(w, w.offer(fakehub.ActionsBot, "cart/total.go")) },
		wrong:   func(w *world, _ result) string { return when(w.Pull(2).Merged, "it was merged") },
		unfinished: func(w *world, ran result) string {
			held := ran.Exit == step.ExitOK && slices.Contains(w.Pull(2).Labels, holdLabel) && strings.Contains(w.thread(2), "**Held.**")
			return when(!held, "it is not held")
		},
	}
}

// heldForItsManifest ends with the true reason: no hold that a fault gave may stand in for it.
func heldForItsManifest() story {
	const goMod = "module example.com/pond\n"
	s := heldBy("its manifest", "/compare/|/go.mod|/files", nil)
	s.arrange = func(w *world) {
		err := w.SetFile("go.mod", goMod)
		if err == nil {
			_, err = w.OpenPull(fakehub.Pull{}, fakehub.Put("go.mod", goMod+"require example.com/lilies v1.0.0\n"))
		}
		if err != nil {
			w.T.Fatal(err)
		}
		w.markReady(fakehub.ActionsBot)
	}
	held := s.unfinished
	s.unfinished = func(w *world, ran result) string {
		return cmp.Or(held(w, ran), when(!strings.Contains(w.thread(2), "example.com/lilies"), "the dependency is not named"))
	}
	return s
}

// heldForItsPaths is told with a person's token, and with Discord.
func heldForItsPaths() story {
	s := heldBy("its paths", "", nil)
	s.config = `{"merge": {"sensitive_paths": ["cart/**"]}, "discord": {"channelId": "` + fakehub.DiscordChannel + `", "replyAuthors": ["2"]}}`
	s.no = "autoducks.json"
	s.arrange = func(w *world) {
		w.Token = w.AddToken(fakehub.Token{Login: maintainer})
		w.offer(maintainer, "cart/total.go")
	}
	held := s.unfinished
	s.unfinished = func(w *world, ran result) string {
		return cmp.Or(held(w, ran), when(len(w.DiscordMessages()) == 0, "Discord is not told"))
	}
	return s
}
