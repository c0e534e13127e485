package check

import (
	"errors"
	"strings"

	"github.com/org/autoducks-action/internal/config"
)

func configIsValid(r *repository, report reporter) {
	tell := func(level Level, problems []config.Problem) {
		for _, p := range problems {
			report(level, Place{File: config.Path, Line: p.Line, Column: p.Column}, "%s", strings.TrimPrefix(p.Key+": "+p.Message, ": "))
		}
	}
	tell(Warning, r.configWarnings)
	if invalid, ok := errors.AsType[*config.InvalidError](r.configErr); ok {
		tell(Error, invalid.Problems)
	}
}
