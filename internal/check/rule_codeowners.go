package check

import "github.com/org/autoducks-action/internal/codeowners"

// codeownersMeansWhatItSays applies without security.codeowners too: the file also picks reviewers.
func codeownersMeansWhatItSays(r *repository, report reporter) {
	ours, githubs := r.firstCodeowners(codeowners.Paths()...), r.firstCodeowners(".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
	grantsTrust, serious := r.config.Security.Codeowners, Warning
	if grantsTrust {
		serious = Error
	}
	if ours == "" && grantsTrust {
		report(Warning, r.configKeys.place("security", "codeowners"),
			"there is no CODEOWNERS file where GitHub looks; add .github/CODEOWNERS, spelled just so")
	}
	if ours != githubs {
		report(serious, Place{File: ours}, "the action reads this file, but GitHub reads %s; keep one, in .github/", githubs)
	}
	for path := range r.codeowners {
		if path != ours && path != githubs {
			report(Warning, Place{File: path}, "this file is never read, because %s comes first; join the two", githubs)
		}
	}
	file, err := codeowners.Parse(r.codeowners[ours])
	if err != nil {
		report(serious, Place{File: ours}, "%v", err)
	}
	for _, bad := range file.BadLines {
		report(Warning, Place{File: ours, Line: bad.Number}, "this line is skipped: %s", bad.Reason)
	}
}
