package project

import (
	"cmp"
	"regexp"
	"slices"
)

func (f folder) need(name, wanted string) {
	if slices.ContainsFunc(f.plan.Tools, func(tool Tool) bool { return tool.Name == name }) {
		return
	}
	wanted = cmp.Or(f.overrides[name], wanted)
	conda := cmp.Or(map[string]string{"node": "nodejs", "java": "openjdk"}[name], name)
	specs := []string{conda}
	if parts := plainVersion.FindStringSubmatch(wanted); parts != nil {
		specs = []string{conda + "=" + wanted, conda + ">=" + wanted}
	}
	f.plan.Tools = append(f.plan.Tools, Tool{name, wanted, specs})
}

var plainVersion = regexp.MustCompile(`^\d+(\.\d+)*$`)
