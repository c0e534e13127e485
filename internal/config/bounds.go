package config

import (
	"maps"
	"slices"
	"strings"
)

// A bound is a key that a policy holds. Each function below moves a field back within the policy, and reports whether it had to.
type bound struct {
	key       string
	overruled bool
}

// bounds holds the config to its policy. The lists of people are not compared: a person must pass Security.Policy too.
func (c *Config) bounds(policy Config) []bound {
	merge, rules, limits := policy.Merge, policy.Merge.ContentRules, policy.Limits
	return []bound{
		{"security.codeowners", sticks(&c.Security.Codeowners, policy.Security.Codeowners, false)},
		{"security.untrusted_authors", sticks(&c.Security.UntrustedAuthors, policy.Security.UntrustedAuthors, AuthorsDenied)},

		{"limits.usd_per_run", atMost(&c.Limits.USDPerRun, limits.USDPerRun)},
		{"limits.minutes_per_run", atMost(&c.Limits.MinutesPerRun, limits.MinutesPerRun)},
		{"limits.usd_per_day", atMost(&c.Limits.USDPerDay, limits.USDPerDay)},
		{"limits.usd_per_month", atMost(&c.Limits.USDPerMonth, limits.USDPerMonth)},
		{"limits.usd_per_person_per_day", atMost(&c.Limits.USDPerPersonPerDay, limits.USDPerPersonPerDay)},
		{"limits.prices", fixedMap(&c.Limits.Prices, limits.Prices)}, // A low price would stretch every limit.

		{"follow_up.ci", sticks(&c.FollowUp.CI, policy.FollowUp.CI, false)},
		{"follow_up.reviews", sticks(&c.FollowUp.Reviews, policy.FollowUp.Reviews, false)},
		{"follow_up.conflicts", sticks(&c.FollowUp.Conflicts, policy.FollowUp.Conflicts, false)},
		{"follow_up.max_rounds", atMost(&c.FollowUp.MaxRounds, policy.FollowUp.MaxRounds)},

		{"review.security_guidelines", fixed(&c.Review.SecurityGuidelines, policy.Review.SecurityGuidelines)},
		{"review.engine", policy.Review.Engine != "" && fixed(&c.Review.Engine, policy.Review.Engine)},
		{"review.withhold_at", atLeastAsStrict(&c.Review.WithholdAt, policy.Review.WithholdAt)},

		{"merge.ready_label", fixed(&c.Merge.ReadyLabel, merge.ReadyLabel)},
		{"merge.hold_label", fixed(&c.Merge.HoldLabel, merge.HoldLabel)},
		{"merge.blocking_labels", grows(&c.Merge.BlockingLabels, merge.BlockingLabels)},
		{"merge.sensitive_paths", growsWithoutExclusions(&c.Merge.SensitivePaths, merge.SensitivePaths)},
		{"merge.test_paths", fixedList(&c.Merge.TestPaths, merge.TestPaths)}, // More would pass for coverage, and fewer go unwatched.
		{"merge.cross_repo_paths", grows(&c.Merge.CrossRepoPaths, merge.CrossRepoPaths)},
		{"merge.required_checks", grows(&c.Merge.RequiredChecks, merge.RequiredChecks)},
		{"merge.ignored_checks", shrinks(&c.Merge.IgnoredChecks, merge.IgnoredChecks, slices.Contains)},
		{"merge.allow_no_checks", sticks(&c.Merge.AllowNoChecks, merge.AllowNoChecks, false)},
		{"merge.ci_workflows", grows(&c.Merge.CIWorkflows, merge.CIWorkflows)},
		{"merge.content_rules.tests", sticks(&c.Merge.ContentRules.Tests, rules.Tests, true)},
		{"merge.content_rules.dependencies", sticks(&c.Merge.ContentRules.Dependencies, rules.Dependencies, true)},
		{"merge.content_rules.build", sticks(&c.Merge.ContentRules.Build, rules.Build, true)},
		{"merge.content_rules.opaque", sticks(&c.Merge.ContentRules.Opaque, rules.Opaque, true)},
		{"merge.content_rules.data", sticks(&c.Merge.ContentRules.Data, rules.Data, true)},
		{"merge.content_scope", sticks(&c.Merge.ContentScope, merge.ContentScope, ScopeAll)},
		{"merge.evidence", sticks(&c.Merge.Evidence, merge.Evidence, true)},
		{"merge.up_to_date", sticks(&c.Merge.UpToDate, merge.UpToDate, true)},

		{"discord.channelId", fixed(&c.Discord.ChannelID, policy.Discord.ChannelID)},
		{"discord.replyAuthors", shrinks(&c.Discord.ReplyAuthors, policy.Discord.ReplyAuthors, slices.Contains)},

		{"worker.allowed_hosts", shrinks(&c.Worker.AllowedHosts, policy.Worker.AllowedHosts, coversHost)},
		{"worker.private_hosts", shrinks(&c.Worker.PrivateHosts, policy.Worker.PrivateHosts, slices.Contains)},
		{"worker.trusted_workflows", shrinks(&c.Worker.TrustedWorkflows, policy.Worker.TrustedWorkflows, slices.Contains)},
		{"worker.registries", sticks(&c.Worker.Registries, policy.Worker.Registries, false)},

		{"checks.enabled", sticks(&c.Checks.Off, policy.Checks.Off, false)},
		{"checks.commands", grows(&c.Checks.Commands, policy.Checks.Commands)},

		{"commits.sign", sticks(&c.Commits.Sign, policy.Commits.Sign, true)},
	}
}

func fixed[T comparable](field *T, policy T) bool {
	overruled := *field != policy
	*field = policy
	return overruled
}

func fixedList(field *[]string, policy []string) bool {
	overruled := !slices.Equal(*field, policy)
	*field = policy
	return overruled
}

func fixedMap[T comparable](field *map[string]T, policy map[string]T) bool {
	overruled := !maps.Equal(*field, policy)
	*field = policy
	return overruled
}

// sticks fixes the field if the policy has the stricter of its two values.
func sticks[T comparable](field *T, policy, stricter T) bool {
	return policy == stricter && fixed(field, policy)
}

// atMost takes a policy's 0 for no limit.
func atMost[T int | float64](field *T, policy T) bool {
	return policy != 0 && *field > policy && fixed(field, policy)
}

func atLeastAsStrict(field *string, policy string) bool {
	strictestFirst := []string{"low", "medium", "high", "critical", NoSeverity}
	return slices.Index(strictestFirst, *field) > slices.Index(strictestFirst, policy) && fixed(field, policy)
}

func grows[T comparable](field *[]T, policy []T) bool {
	*field = slices.Concat(policy, slices.DeleteFunc(slices.Clone(*field), func(entry T) bool { return slices.Contains(policy, entry) }))
	return false
}

// growsWithoutExclusions puts the repository's paths last, where they beat the policy's exclusions.
// An exclusion of its own could lift the policy's paths, or the built-in ones.
func growsWithoutExclusions(field *[]string, policy []string) bool {
	if slices.Equal(*field, policy) {
		return false
	}
	added := slices.DeleteFunc(slices.Clone(*field), func(entry string) bool { return strings.HasPrefix(entry, "!") })
	overruled := len(added) < len(*field)
	*field = slices.Concat(policy, added)
	return overruled
}

func shrinks(field *[]string, policy []string, covers func(policy []string, entry string) bool) bool {
	kept := slices.DeleteFunc(slices.Clone(*field), func(entry string) bool { return !covers(policy, entry) })
	overruled := len(kept) < len(*field)
	*field = kept
	return overruled
}

func coversHost(policy []string, host string) bool {
	return slices.ContainsFunc(policy, func(allowed string) bool {
		suffix, wildcard := strings.CutPrefix(allowed, "*")
		return host == allowed || wildcard && strings.HasSuffix(host, suffix)
	})
}
