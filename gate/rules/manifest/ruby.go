package manifest

import (
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

func rubyFiles() []kind {
	return []kind{
		manifest("gemfile gems.rb *.gemfile gemfile.{local,dev} *.gemspec appraisals", ruby().read),
		lockfile("gemfile.lock gems.locked *.gemfile.lock", readGemfileLock),
		{names: ".bundle/config .gemrc", rules: onlyDependencies, what: managerConfig},
		buildFile("a build file", "rakefile{,.rb} *.rake extconf.rb mkrf_conf.rb thorfile guardfile dangerfile fastfile rubygems_plugin.rb"),
		buildFile(checkConfig, ".rspec{,_parallel} .rubocop*.yml .standard*.yml .simplecov {spec,rails,test}_helper.rb cucumber.yml steepfile"),
	}
}

const (
	rubyAtom   = `(?:` + literal + `(?:\.freeze)?|:\w+|true|false|nil|%[iwq][\[(<][\w\s/.-]*[\])>])`
	rubyValue  = `(?:` + rubyAtom + `|\[\s*(?:` + rubyAtom + `\s*,?\s*)*\])`
	rubyOption = `(?:(\w+):|:(\w+)\s*=>)\s*(` + rubyValue + `)`
)

var (
	rubyOptions = lazy.Regexp(rubyOption)
	gemSpec     = lazy.Regexp(`^ {4}([^\s(]+) \(([^)]+)\)$`)
	gemChecksum = lazy.Regexp(`^ {2}([^\s(]+) \(([^)]+)\)(?: (\S+))?$`)
)

func ruby() language {
	const (
		argument  = `(?:` + rubyValue + `|` + rubyOption + `)`
		arguments = argument + `(?:\s*,\s*` + argument + `)*`
		end       = `\s*\)?(?:\s*#` + commentText + `)?$`
		condition = `(?:\s+(?:if|unless)(?:\s*(?:&&|\|\|)?\s*RUBY_\w+\s*[<>=!]=?\s*` + literal + `)+)?`
	)
	return language{
		comment: hashComment,
		opens:   lazy.Regexp(`\bdo(?:\s*\|[^|]*\|)?(?:\s*#.*)?$|^(?:if|unless|case|begin|def|while)\b`), closes: lazy.Regexp(`^end\b`),
		names: lazy.Regexp(`((?:\bgem|_dependency)[ (]\s*)['"]([\w.-]+)['"](?:\s*,\s*['"][\d<>=~!][\w<>=~ .]*['"])*`),
		sources: lazy.Regexp(`\b(?:source|git|github|path|branch|ref|tag):|:(?:source|git|github|path)\s*=>|` +
			`^(?:source|git_source|eval_gemfile)\b`),
		forms: []form{
			{lazy.Regexp(`^(?:gem|\w+\.add_(?:runtime_|development_)?dependency)[ (]\s*(?:['"]|%q<)([\w.-]+)['">](?:\.freeze)?` +
				`((?:\s*,\s*(?:` + argument + `|(?:\w+::)*VERSION|version))*)` + condition + end), gem},
			{lazy.Regexp(`^(?:group|platforms?)[ (]\s*` + arguments + `\)?\s+do$`), harmlessLine},
			{lazy.Regexp(`^(?:source|git|github|path|gemspec|eval_gemfile|plugin)(?:[ (]\s*` + arguments + `)?(?:\)?\s+do)?` + end), sourcingLine},
			{lazy.Regexp(`^(?:ruby |\w+\.(?:version|date|summary|description|authors?|email|homepage|licenses?|required_\w+_version` +
				`|metadata\[` + literal + `\])\s*=)\s*` + rubyValue + end), harmlessLine},
			{lazy.Regexp(`^['"]\w+_uri['"]\s*=>\s*` + literal + `,?$`), harmlessLine},
			{lazy.Regexp(`^((?i:\w*version)\s*=\s*)['"]\d[\w.-]*['"](?:\.freeze)?` + end), versionLine},
		},
	}
}

func gem(r *reading, s statement) {
	source := []string{s.source}
	for _, m := range rubyOptions().FindAllStringSubmatch(s.match[2], -1) {
		switch option := m[1] + m[2]; option {
		case "require", "group", "groups", "platform", "platforms":
		default:
			source = append(source, option+": "+strings.Trim(m[3], `'"`))
		}
	}
	r.depend(dependency{name: s.match[1], source: strings.TrimSpace(strings.Join(source, " ")), line: s.line})
}

// readGemfileLock gives each gem the options of its section, wherever in the section they stand.
func readGemfileLock(r *reading, text []byte) error {
	lines, err := splitLines(text)
	var section string
	var options []string
	var gems []dependency
	sources := map[string]string{}
	for i, line := range append(lines, "END") {
		spec, sum := gemSpec().FindStringSubmatch(line), gemChecksum().FindStringSubmatch(line)
		switch {
		case line == "" || line == "  specs:" || strings.HasPrefix(line, "      "):
		case line[0] != ' ':
			source := bounded(strings.Join(options, " "))
			for _, d := range gems {
				d.source, sources[d.name] = source, source
				r.depend(d)
			}
			section, options, gems = line, nil, nil
		case spec != nil:
			gems = append(gems, dependency{name: spec[1], line: i + 1})
		case section == "CHECKSUMS" && sum != nil:
			r.depend(dependency{name: sum[1], source: sources[sum[1]], version: sum[2], hash: sum[3], line: i + 1})
		case strings.HasPrefix(line, "    "):
			return errLine(i + 1)
		default:
			options = append(options, strings.TrimSpace(line))
		}
	}
	return err
}
