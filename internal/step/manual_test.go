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
	link := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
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

func TestTheSecurityPageNamesRealCodeAndTests(t *testing.T) {
	var source strings.Builder
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") {
			source.WriteString(fileText(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	page := fileText(t, "../../docs/security.md")
	for _, match := range regexp.MustCompile("`([a-zA-Z][a-z]+[A-Z]\\w*)`").FindAllStringSubmatch(page, -1) {
		if !regexp.MustCompile(`func (\(.*\) )?` + match[1] + `\(`).MatchString(source.String()) {
			t.Errorf("there is no function %s", match[1])
		}
	}
	for _, match := range regexp.MustCompile(`(?:\| |, )("[^"]+")`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(source.String(), "name: "+match[1]) {
			t.Errorf("there is no misbehaving worker %s", match[1])
		}
	}
}
