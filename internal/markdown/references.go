package markdown

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"golang.org/x/net/html"

	"github.com/org/autoducks-action/internal/lazy"
)

var (
	importedPath = lazy.Regexp(`(?:^|\s)[*_(]*@((?:\\ |[^\s#])+)`)
	// Each of these takes a whole address, so that nothing inside another site's passes for a reference.
	issueReference  = lazy.Regexp(`(https?://[^\s<>()\[\]]+?)/(?:issues|pull)/(\d+)\b|https?://[^\s<>()\[\]]+|` + numbered)
	commitReference = lazy.Regexp(`(https?://[^\s<>()\[\]]+?)/(?:pull/\d+/)?commits?/([\da-f]{7,40})\b|https?://[^\s<>()\[\]]+|` + hexWord)
)

const (
	numbered = `(?:\b([\w.-]+/[\w.-]+)#|(?:^|[^\w&#])_*#|\bgh-)(\d+)_*\b`
	hexWord  = `(?:\b([\w.-]+/[\w.-]+)@|(?:^|[^\w#@/-]))([\da-f]{7,40})\b`
)

// IssuesIn lists the repository's issues and pull requests that the text names outside code: #5, GH-5, owner/name#5 or an address.
func IssuesIn(text, repositoryURL string) (numbers []int) {
	for _, digits := range ofRepository(issueReference(), withoutCode(text), repositoryURL) {
		if number, err := strconv.ParseInt(digits, 10, 32); err == nil && number > 0 {
			numbers = append(numbers, int(number))
		}
	}
	return numbers
}

// ClosedBy lists those of IssuesIn that follow one of GitHub's closing keywords, such as "Fixes #5".
func ClosedBy(text, repositoryURL string) (numbers []int) {
	text = withoutCode(Visible(text))
	for _, found := range closingKeyword().FindAllStringSubmatchIndex(text, -1) {
		numbers = append(numbers, IssuesIn(strings.Fields(text[found[3]:])[0], repositoryURL)...)
	}
	return numbers
}

// CommitsIn lists what may be ids of the repository's commits: 7 to 40 hex digits, alone, after owner/name@ or in an address.
func CommitsIn(text, repositoryURL string) []string {
	return ofRepository(commitReference(), text, repositoryURL)
}

// ofRepository takes a pattern whose groups are an address and its id, or else owner/name, which may be left out, and its id.
func ofRepository(reference *regexp.Regexp, text, repositoryURL string) (ids []string) {
	ours := strings.ToLower(repositoryURL)
	for _, found := range reference.FindAllStringSubmatch(strings.ToLower(text), -1) {
		if found[1] == ours && found[2] != "" {
			ids = append(ids, found[2])
		} else if found[4] != "" && (found[3] == "" || strings.HasSuffix(ours, "/"+found[3])) {
			ids = append(ids, found[4])
		}
	}
	return ids
}

func withoutCode(text string) string {
	code, _ := survey(text)
	prose := []byte(text)
	for _, span := range code {
		copy(prose[span.start:span.end], strings.Repeat("`", span.end-span.start))
	}
	return string(prose)
}

// Imports are the paths that a file of instructions names as @path, outside code and comments.
func Imports(text string) (paths []string) {
	for _, found := range importedPath().FindAllStringSubmatch(withoutCode(Visible(text)), -1) {
		paths = append(paths, strings.ReplaceAll(strings.TrimRight(found[1], ".,;:!?)*_"), `\ `, " "))
	}
	return paths
}

// Pictures are the addresses of the images that the text shows, as Markdown or as <img>.
func Pictures(text string) (addresses []string) {
	if slowToParse(text) {
		return nil
	}
	_ = ast.Walk(parse(text), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Image:
			addresses = append(addresses, string(n.Destination))
		case *ast.RawHTML:
			addresses = append(addresses, imageSources(string(n.Segments.Value([]byte(text))))...)
		case *ast.HTMLBlock:
			addresses = append(addresses, imageSources(string(n.Lines().Value([]byte(text))))...)
		}
		return ast.WalkContinue, nil
	})
	return slices.DeleteFunc(addresses, func(address string) bool { return address == "" })
}

func imageSources(markup string) (addresses []string) {
	for tokens := html.NewTokenizer(strings.NewReader(markup)); tokens.Next() != html.ErrorToken; {
		tag := tokens.Token()
		if at := slices.IndexFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == "src" }); tag.Data == "img" && at >= 0 {
			addresses = append(addresses, tag.Attr[at].Val)
		}
	}
	return addresses
}
