package step_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func pages(t *testing.T) []string {
	top, _ := filepath.Glob("../../*.md")
	docs, _ := filepath.Glob("../../docs/*.md")
	if len(top) == 0 || len(docs) == 0 {
		t.Fatal("the manual is missing")
	}
	return append(top, docs...)
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]*)(?:\?plain=1)?(?:#([\w-]+))?\)`)
	punctuation := regexp.MustCompile(`[^\w\n #-]`)
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(fileText(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" {
				headings := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(fileText(t, target)), ""), " ", "-")
				if !strings.Contains(headings, "#-"+match[2]+"\n") {
					t.Errorf("%s: %s has no heading %s", page, target, match[2])
				}
			}
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	readme := fileText(t, "../../README.md")
	for _, page := range pages(t) {
		if name := strings.TrimPrefix(page, "../../"); name != "README.md" && !strings.Contains(readme, "("+name+")") {
			t.Errorf("the README does not link to %s", name)
		}
	}
}

// goSource joins the project's Go files, with or without the tests.
func goSource(t *testing.T, withTests bool) string {
	var source strings.Builder
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && (withTests || !strings.HasSuffix(path, "_test.go")) {
			source.WriteString(fileText(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return source.String()
}

func TestTroubleshootingQuotesRealMessages(t *testing.T) {
	source := goSource(t, false)
	messages := regexp.MustCompile(`“([^”]+)”`).FindAllStringSubmatch(fileText(t, "../../docs/troubleshooting.md"), -1)
	if len(messages) == 0 {
		t.Fatal("the page quotes no message")
	}
	for _, message := range messages {
		if !strings.Contains(source, strings.ReplaceAll(message[1], "…", "%s")) {
			t.Errorf("the action never says %s", message[0])
		}
	}
}

func TestTheSecurityPageNamesRealCodeAndTests(t *testing.T) {
	source := goSource(t, true)
	page := fileText(t, "../../docs/security.md")
	for _, match := range regexp.MustCompile("`([a-zA-Z][a-z]+[A-Z]\\w*)`").FindAllStringSubmatch(page, -1) {
		if !regexp.MustCompile(`func (\(.*\) )?` + match[1] + `\(`).MatchString(source) {
			t.Errorf("there is no function %s", match[1])
		}
	}
	for _, match := range regexp.MustCompile(`(?:\| |, )("[^"]+")`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(source, "name: "+match[1]) {
			t.Errorf("there is no misbehaving worker %s", match[1])
		}
	}
}
