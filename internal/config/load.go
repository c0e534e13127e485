package config

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/github"
)

// MaxBytes is the largest config that is read.
const MaxBytes = 128 << 10

const straightenQuotes = `replace the curly quotes with straight ones (")`

// Files reads the default branch.
type Files interface {
	File(ctx context.Context, path string) ([]byte, error)
}

// Repositories also reads the default branch of another repository.
type Repositories interface {
	Files
	FileOf(ctx context.Context, repository, path string) ([]byte, error)
}

// Load reads the repository's config and logs its warnings. No file means the defaults.
// A config with mistakes gives an *InvalidError; any other error is a failed read.
func Load(ctx context.Context, files Repositories, log *actions.Log) (Config, error) {
	content, err := files.File(ctx, Path)
	if github.IsNotFound(err) {
		return Default(), nil
	}
	if err != nil {
		return Config{}, err
	}
	var unread error
	own := newDraft(exists(&unread, func(path string) ([]byte, error) { return files.File(ctx, path) }))
	warnings, err := own.parse(content)
	config := own.Config
	if err == nil && own.Extends != "" {
		config, warnings, err = own.extend(ctx, files, content)
	}
	if unread != nil {
		return Config{}, unread
	}
	for _, warning := range warnings {
		log.Warnf("%v", warning)
	}
	return config, err
}

// exists makes a hasFile from a function that reads. An error other than "not found" is added to unread.
func exists(unread *error, read func(path string) ([]byte, error)) func(path string) bool {
	return func(path string) bool {
		_, err := read(path)
		if !github.IsNotFound(err) {
			*unread = errors.Join(*unread, err)
		}
		return err == nil
	}
}

// Parse checks a config and returns it with its warnings. hasFile tells which agents the repository has; nil means none.
// The error is an *InvalidError, and comes with the zero Config, which trusts nobody.
func Parse(content []byte, hasFile func(path string) bool) (Config, []Problem, error) {
	draft := newDraft(hasFile)
	warnings, err := draft.parse(content)
	if draft.Extends != "" {
		warnings = append(warnings, draft.aboutExtends("the policy is read only on GitHub, so this result leaves it out")...)
	}
	return draft.Config, warnings, err
}

// parse reads the content over what the draft holds. A mistake leaves the zero Config.
func (d *draft) parse(content []byte) (warnings []Problem, err error) {
	found := &findings{}
	if text, root, problem := parseJSON(content); problem != nil {
		found.mistakes = []Problem{*problem}
	} else {
		file := d.keys()
		found.text, found.top = text, file.keys
		file.read(node{value: root, findings: found})
	}
	if len(found.mistakes) > 0 {
		d.Config = Config{}
		return found.warnings, &InvalidError{found.mistakes}
	}
	if d.Checks.Off = !d.checksEnabled; d.Checks.Off {
		d.Checks.Commands = nil
	}
	return found.warnings, nil
}

func parseJSON(content []byte) (string, hujson.Value, *Problem) {
	if len(content) > MaxBytes {
		return "", hujson.Value{}, wholeFile(fmt.Sprintf("the file is over the limit of %d KiB; shorten it", MaxBytes>>10))
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(content))
	if err != nil {
		return "", hujson.Value{}, wholeFile(err.Error() + "; save the file as UTF-8")
	}
	if strings.TrimSpace(text) == "" {
		return "", hujson.Value{}, wholeFile("the file is empty; write {} or delete it")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) + "\n" // A last // comment needs its line end.
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		return "", hujson.Value{}, syntaxProblem(text, err)
	}
	return text, root, nil
}

func wholeFile(message string) *Problem { return &Problem{Line: 1, Column: 1, Message: message} }

func syntaxProblem(text string, err error) *Problem {
	problem := wholeFile("")
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &problem.Line, &problem.Column) // Else it stays 1:1.
	// It quotes an unclosed string up to the next quote.
	cause, _, _ := strings.Cut(fmt.Sprint(errors.Unwrap(err)), "\n")
	fix := "check the commas, quotes and brackets up to here"
	switch line := strings.Split(text, "\n")[problem.Line-1]; {
	case strings.ContainsAny(line, "“”„‘’"):
		fix = straightenQuotes
	case strings.ContainsRune(line, '\u00A0'):
		fix = "replace the non-breaking spaces with plain ones"
	case strings.ContainsRune(line, 0):
		fix = "save the file as UTF-8"
	case strings.Contains(cause, "'$'"):
		fix = "write an amount without the $"
	}
	problem.Message = fmt.Sprintf("not valid JSON (%.100s); %s", cause, fix)
	return problem
}

// File is the config of a checkout.
type File struct {
	Config
	Content  []byte // nil if there is no file
	Warnings []Problem
}

// Read reads the config of a checkout. No file means the defaults.
// A config with mistakes gives an *InvalidError, with its warnings; any other error is a failed read.
func Read(checkout fs.FS) (File, error) {
	opened, err := checkout.Open(Path)
	if errors.Is(err, fs.ErrNotExist) {
		return File{Config: Default()}, nil
	} else if err != nil {
		return File{}, err
	}
	defer opened.Close()
	content, err := io.ReadAll(io.LimitReader(opened, MaxBytes+1)) // Enough for Parse to tell that it is too long.
	if err != nil {
		return File{}, err
	}
	return FileIn(checkout, content)
}

// FileIn is what Read would give if the checkout's config had this content.
func FileIn(checkout fs.FS, content []byte) (File, error) {
	config, warnings, err := Parse(content, func(path string) bool {
		_, err := fs.Stat(checkout, path)
		return err == nil
	})
	return File{config, content, warnings}, err
}

// Locator returns a function that finds the value at a path of keys and indexes, or else the nearest value around it.
// The line is 0 if there is no file, or if it is not JSON.
func (f File) Locator() func(path ...any) (line, column int) {
	text, root, problem := parseJSON(f.Content)
	return func(path ...any) (int, int) {
		if problem != nil {
			return 0, 0
		}
		value := &root
		for _, key := range path {
			inner := value.Find(fmt.Sprint("/", key))
			if inner == nil {
				break
			}
			value = inner
		}
		return position(text, value.StartOffset)
	}
}
