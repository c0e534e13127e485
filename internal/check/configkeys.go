package check

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/org/autoducks-action/internal/config"
)

// configKeys finds the places of a valid config's values.
type configKeys struct {
	text string
	root hujson.Value
}

func indexConfig(content []byte) configKeys {
	// config.Parse has accepted the content, so neither step fails.
	text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(content))
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) + "\n"
	root, _ := hujson.Parse([]byte(text))
	return configKeys{text, root}
}

// place is that of the value at a path of keys and indexes, or of the nearest one around it.
func (k configKeys) place(path ...any) Place {
	if k.text == "" {
		return Place{}
	}
	value := &k.root
	for _, key := range path {
		inner := value.Find(fmt.Sprint("/", key))
		if inner == nil {
			break
		}
		value = inner
	}
	before := k.text[:value.StartOffset]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return Place{File: config.Path, Line: strings.Count(before, "\n") + 1, Column: column}
}
