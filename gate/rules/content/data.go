package content

import (
	"path"
	"slices"
	"strings"
)

var (
	migrationPath = anyOf(`(?i)migrat(?:e|ions?)(?:[/_.-]|$)`, `(?i)(?:^|/)(?:alembic|liquibase|flyway|drizzle|evolutions|changesets?)/`,
		`(?i)(?:^|/)(?:db|database|sql)[/.](?:[^/]+/)*?(?:changelogs?|changes|deploy|patches|updates?|upgrades?)[/.-]`,
		`(?i)(?:^|/)versions/[^/]+\.py$`, `(?i)changelog[^/]*\.(?:xml|sql)$`, `(?:^|/)(?:[VU]\d[\d._]*|R)__[^/]+$`, `(?:^|/)Version\d{8,}\.php$`,
		`(?i)(?:^|/)(?:v?\d[^/]*|(?:[^/]*[._-])?(?:up|down|upgrade))\.sql$`)
	numbered = anyOf(`\A[VU]?\d`)
	downPath = anyOf(`(?i)(?:^|[/._-])(?:down|undo|rollback|revert)\.sql$`, `(?:^|/)U\d[\d._]*__[^/]+$`)
	sqlSpans = []span{
		{open: "--", close: "\n", comment: true}, {open: "#", close: "\n", comment: true, after: anyOf(`\A\s*\z`)},
		{open: "/*!"}, blockComment, // MySQL runs what is in the first kind.
		{open: "'", close: "'", lines: true}, {open: `"`, close: `"`}, {open: "`", close: "`"},
	}
	// runsStrings is a sign that a string in SQL may be run, or may not end where it seems to.
	runsStrings = anyOf(`(?i)\b(?:exec|execute|prepare|sp_executesql)\b|\\'|\$\w*\$`)
	markupSpans = map[string][]span{
		"xml": {{open: "<!--", close: "-->", comment: true, lines: true}}, "json": nil,
		"yml": {doubleQuoted, singleQuoted, hashComment}, "yaml": {doubleQuoted, singleQuoted, hashComment},
	}
)

func isMigration(name string, isTest func(string) bool) bool {
	_, markup := markupSpans[extension(name)]
	if !markup && !isSQL(name) && languageOf(name) == nil || !migrationPath.matches(name) {
		return false
	}
	if numbered.matches(path.Base(name)) { // 0042_drop_test.sql is no test.
		name = path.Join(path.Dir(name), "migration")
	}
	return !isTest(name)
}

func isSQL(name string) bool { return OneOf("sql psql pgsql mysql cql ddl", extension(name)) }

// judgeData finds statements that destroy data. A down migration may undo what the change's own up migrations make,
// since every reversible migration does that, and no earlier data is lost.
func judgeData(files []*file, isTest func(string) bool) []Finding {
	var findings []Finding
	made := madeByUp{tables: map[string]bool{}, words: map[string]bool{}}
	var undoing []loss
	for _, f := range files {
		if f.Removed || !isMigration(f.Path, isTest) {
			continue
		}
		all, ok := f.whole() // A hunk shows neither which direction it is in, nor whether it is in a comment.
		if !ok {
			findings = append(findings, f.unreadable(Data))
			continue
		}
		before, after := readMigration(f.path(Before), all[Before]), readMigration(f.Path, all[After])
		made.note(after.up)
		had := map[string]int{}
		if isMigration(f.path(Before), isTest) {
			for _, l := range before.losses {
				had[l.key]++
			}
		}
		for _, l := range after.losses {
			switch had[l.key]--; {
			case had[l.key] >= 0:
			case l.down:
				undoing = append(undoing, l)
			default:
				findings = append(findings, l.Finding)
			}
		}
	}
	for _, l := range undoing {
		if !made.covers(l) {
			l.Reason = "on the way down, " + l.Reason
			findings = append(findings, l.Finding)
		}
	}
	return findings
}

type migration struct {
	losses []loss
	up     string // its text without comments and without its down migration
}

// A loss is a statement that destroys data.
type loss struct {
	Finding
	key   string
	kind  lossKind
	names []string
	down  bool
}

func readMigration(name string, e excerpt) migration {
	e = e.plain(languageOf(name))
	spans := markupSpans[extension(name)]
	if l := languageOf(name); l != nil {
		spans = l.spans
	} else if isSQL(name) {
		spans = sqlSpans
	}
	m := mask(e.text, spans, false)
	text := m.uncomment
	if isSQL(name) && !runsStrings.matches(text) {
		text = m.code
	}
	down := inDownMigration(name, e.text, m.uncomment)
	var found migration
	for _, hit := range destructions(text) {
		if extension(name) == "rb" && deletesText.matches(ahead(text, hit.from)) {
			continue
		}
		end, _ := statementEnd(m.uncomment, hit.from)
		if isSQL(name) {
			statement, _, _ := strings.Cut(ahead(text, hit.from), ";")
			end = hit.from + len(firstParagraph(statement))
		}
		end = max(end, hit.to)
		start := hit.from - len(lastLine(behind(text, hit.from)))
		l := loss{kind: hit.kind, down: down[hit.from], names: namesIn(m.uncomment[hit.to:end])}
		l.Finding = Finding{Data, name, e.line(hit.from), string(hit.kind) + ": " + quote(m.uncomment[start:end])}
		l.key = strings.ToLower(layout.Replace(m.uncomment[start:end]))
		if l.down {
			l.key = "down " + l.key
		}
		found.losses = append(found.losses, l)
	}
	up := []byte(m.uncomment)
	for at := range up {
		if down[at] {
			up[at] = ' '
		}
	}
	found.up = string(up)
	return found
}

func firstParagraph(text string) string {
	paragraph, _, _ := strings.Cut(text, "\n\n")
	return paragraph
}

var (
	sqlDirection = anyOf(`(?i)^[ \t]*(?:--|#)[ \t-]*(?:\+goose |\+migrate |migrate:|!|//@)?(up|down|undo)s?(?: migration)?(?:[ \t]*$|` +
		` transaction:)`)
	downHeading = anyOf(`\A\s*(?:(?:export|public|protected|override|static|async|const|def|function|func|fn|void)\s+)*`+
		`(?:self\.|(?:module\.)?exports\.|\w+\.)?(?i:down|downgrade\w*|backwards?\w*|reverse\w*|rollback)(?:[A-Z\d]\w*)?\s*(?:[(:={]|do\b|$)`,
		`\A\s*<rollback\b`, `\A\s*(?:- )?"?rollback"?:`)
)

// inDownMigration tells for each byte whether it runs only when the migration is undone. In code that is a block, which ends
// with its indentation.
func inDownMigration(name, text, uncomment string) []bool {
	down := make([]bool, len(text))
	inside, indent, at := downPath.matches(name), -1, 0
	for line := range strings.Lines(text) {
		code := uncomment[at : at+len(line)]
		switch trimmed := strings.TrimSpace(code); {
		case isSQL(name):
			if direction := sqlDirection().FindStringSubmatch(line); direction != nil {
				inside = !strings.EqualFold(direction[1], "up")
			}
		case trimmed == "" || trimmed == "{" || inside && indentOf(code) > indent:
		default:
			inside, indent = downHeading.matches(ahead(trimmed, 0)), indentOf(code)
		}
		for range len(line) {
			down[at] = inside
			at++
		}
	}
	return down
}

// madeByUp is what the up migrations of a change make.
type madeByUp struct {
	tables, words map[string]bool
}

var createsTable = anyOf(`(?i)\bcreate[\s_]*(?:\w+\s+)?(?:join_)?(?:table|schema|collection|model)(?:IfNotExists)?\b`, `(?:::|->)create\b`)

func (m madeByUp) note(up string) {
	for _, word := range wordsOf(strings.ToLower(up)) {
		m.words[word] = true
	}
	for _, match := range createsTable.all(up) {
		if names := namesIn(ahead(up, match[1])); len(names) > 0 {
			m.tables[names[0]] = true
		}
	}
}

func (m madeByUp) covers(l loss) bool {
	unknown := func(name string) bool { return !m.words[name] }
	switch {
	case len(l.names) == 0:
		return false
	case l.kind == dropsTable:
		return !slices.ContainsFunc(l.names, func(name string) bool { return !m.tables[name] })
	case l.kind == dropsColumn:
		return !slices.ContainsFunc(l.names, unknown)
	}
	return m.tables[l.names[0]] || (m.words["insert"] || m.words["bulkinsert"]) && !unknown(l.names[0]) && len(l.names) > 1
}

const notNames = "if not exists only table tables column columns cascade restrict name tablename table_name columnname schema new " +
	"transaction t true force if_exists drop from where sql to alter n"

var qualifier = anyOf("\\w+[\"`\\]]?\\.", `(?i)\bschema\s*[:=]\s*["']\w+`)

// namesIn gives the names in the rest of a statement, without what qualifies them.
func namesIn(text string) []string {
	text = qualifier().ReplaceAllString(strings.ToLower(text), " ")
	return slices.DeleteFunc(wordsOf(text), func(word string) bool { return OneOf(notNames, word) })
}

type lossKind string

const (
	dropsTable  lossKind = "drops stored data"
	dropsColumn lossKind = "drops a column"
	deletesRows lossKind = "deletes rows"
)

type destruction struct {
	kind     lossKind
	from, to int
}

// sqlGap is what may part two words of SQL, also where a program joins strings.
const sqlGap = `(?:\s|\\[nt]|["']\s*[+.]?\s*["'])+`

// destructive are SQL and the frameworks' calls. An index, a constraint, a view or a default holds no data, and may be dropped.
var destructive = []struct {
	kind  lossKind
	finds pattern
}{
	{dropsTable, anyOf(`(?i)\bdrop`+sqlGap+`(?:foreign\s+)?(?:table|database|schema|keyspace|tablespace|partition|owned)\b`,
		`(?i)\bdrop_?(?:join_?|all_?)?(?:tables?|database|schema|collection|all)(?:_?if_?exists)?\b`, `\bdropIfExists\b`,
		`(?:::|->|\.)drop\b`, `\b(?:DeleteModel|delete_model)\b`, `(?i)\bcreate\s+or\s+replace\s+table\b`)},
	{dropsTable, anyOf(`(?i)\bdrop\s+(?:type|domain|extension)\s+[^;\n]*?\bcascade\b`)},
	{dropsTable, anyOf(`\bcreate_table\b[^\n]*?\bforce:\s*(?:true|:cascade)`)},
	{dropsColumn, anyOf(`(?i)\bdrop`+sqlGap+`column\b`, `(?i)\b(?:drop|remove)_?(?:columns?|field|timestamps\w*|reference|belongs_to)\b`,
		`\bt\.remove(?:_references|_timestamps|_belongs_to)?\b`, `\bdrop(?:SoftDeletes\w*|Morphs|RememberToken|ConstrainedForeignId)\b`)},
	{deletesRows, anyOf(`(?i)\bdelete`+sqlGap+`(?:(?:\w+|top\s*\(\d+\))\s+)?from\b`, `(?i)(?:^|;)[ \t]*delete\s+[\w.\[\]"]+\s*(?:where\b|;)`,
		`(?i)\bthen\s+delete\b`, `(?:\.|->|::)(?:del|delete|destroy|truncate|forceDelete|_raw_delete)[ \t]*\(`, `\.remove\(\{`,
		`(?i)\b(?:delete|destroy)_?(?:all|by|many|one|data|from)\b`, `\b(?:bulkDelete|clearTable|truncate_tables|truncateTable)\b`,
		`(?:\.|&:)(?:destroy|delete)!?[ \t]*(?:$|[)}])`, `<delete\b`, `^[ \t]*(?:- )?"?delete"?:`, `\b(?:sa|sqlalchemy)\.delete\b`)},
}

var (
	// deletesText is Ruby's delete on a string or a hash.
	deletesText = anyOf(`\A\.delete\(\s*["':]`)
	// bareWords need a look at their neighbours: ALTER TABLE may drop a column without saying COLUMN, and TRUNCATE is also a privilege.
	bareWords = anyOf(`(?i)\balter\s+table\b`, `;`, "(?i)\\b(drop|truncate)"+sqlGap+"[\"'`\\[(:#${]*(\\w*)")
	keepsData = "index key primary foreign constraint check unique default not identity expression trigger view materialized function " +
		"procedure sequence type policy rule role user extension domain table column database schema partition on or to"
)

func destructions(text string) []destruction {
	var found []destruction
	for _, d := range destructive {
		for _, match := range d.finds.all(text) {
			from := match[1] - len(strings.TrimLeft(text[match[0]:match[1]], blank+";"))
			found = append(found, destruction{d.kind, from, match[1]})
		}
	}
	altering := false
	for _, match := range bareWords.all(text) {
		if match[2] < 0 {
			altering = text[match[0]] != ';'
			continue
		}
		truncates, object := strings.EqualFold(text[match[2]:match[3]], "truncate"), strings.ToLower(text[match[4]:match[5]])
		if truncates && !OneOf("on or to", object) {
			found = append(found, destruction{deletesRows, match[0], match[3]})
		} else if altering && !OneOf(keepsData, object) {
			found = append(found, destruction{dropsColumn, match[0], match[3]})
		}
	}
	return found
}
