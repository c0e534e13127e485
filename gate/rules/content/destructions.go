package content

import "strings"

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
		if truncates && !oneOf("on or to", object) {
			found = append(found, destruction{deletesRows, match[0], match[3]})
		} else if altering && !oneOf(keepsData, object) {
			found = append(found, destruction{dropsColumn, match[0], match[3]})
		}
	}
	return found
}
