package actions

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/org/autoducks-action/internal/redact"
)

const (
	transcriptVersion = 1
	// maxBulkBytes bounds the prompts and the workers' output. The dispatcher's short entries always fit, so a flood cannot hide them.
	maxBulkBytes = 100_000_000
)

// Transcript is the file with the full record of a run, one JSON object a line.
// It is safe for concurrent use. A nil Transcript records nothing.
type Transcript struct {
	redactor *redact.Redactor

	lock    sync.Mutex
	file    *os.File
	room    int
	leftOut int
	err     error
}

// CreateTranscript starts a transcript at path, which must lie in one of the folders. A relative path starts from the first.
func CreateTranscript(path string, folders []string, redactor *redact.Redactor) (*Transcript, error) {
	file, err := createPrivateFile(path, folders)
	if err != nil {
		return nil, fmt.Errorf("the transcript input is %q: %w; name a file in the workspace or in runner.temp", path, err)
	}
	t := &Transcript{redactor: redactor, file: file, room: maxBulkBytes}
	t.Add(0, "transcript", map[string]int{"version": transcriptVersion})
	return t, nil
}

// Add records a short entry about a worker, or with 0 about the run.
func (t *Transcript) Add(worker int, kind string, data any) {
	if t == nil {
		return
	}
	t.lock.Lock()
	defer t.lock.Unlock()
	t.write(t.encode(worker, kind, data))
}

// AddBulk records an entry that may be long, as long as there is room.
func (t *Transcript) AddBulk(worker int, kind string, data any) {
	if t == nil {
		return
	}
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.room > 0 {
		line, err := t.encode(worker, kind, data)
		if t.room -= len(line); t.room >= 0 && err == nil {
			t.write(line, nil)
			return
		}
	}
	t.leftOut++
}

// AddOutput records a line that a worker printed. It stays inside its entry, so it cannot pass for the dispatcher's.
func (t *Transcript) AddOutput(worker int, line []byte) {
	if t == nil {
		return
	}
	if value := jsontext.Value(line); value.Kind() == '{' && value.IsValid(lenient()) {
		t.AddBulk(worker, "output", value)
	} else {
		t.AddBulk(worker, "output", string(bytes.TrimRight(line, "\n")))
	}
}

// Close ends the transcript, and returns the first failure to write it.
func (t *Transcript) Close() error {
	if t == nil {
		return nil
	}
	t.lock.Lock()
	defer t.lock.Unlock()
	t.write(t.encode(0, "end", map[string]int{"left_out": t.leftOut}))
	if err := errors.Join(t.err, t.file.Close()); err != nil {
		return fmt.Errorf("the transcript is incomplete: %w", err)
	}
	return nil
}

func (t *Transcript) write(line []byte, err error) {
	if t.err == nil && err == nil {
		_, err = t.file.Write(line)
	}
	if t.err == nil {
		t.err = err
	}
}

// encode redacts each string before it is escaped. Afterwards, an escape could hide a secret, and redacting could break an escape.
func (t *Transcript) encode(worker int, kind string, data any) ([]byte, error) {
	plain, err := json.Marshal(struct {
		Type   string    `json:"type"`
		Time   time.Time `json:"time"`
		Worker int       `json:"worker,omitzero"`
		Data   any       `json:"data"`
	}{kind, time.Now().UTC().Truncate(time.Millisecond), worker, data}, lenient(), json.Deterministic(true))
	var line bytes.Buffer
	in, out := jsontext.NewDecoder(bytes.NewBuffer(plain), lenient()), jsontext.NewEncoder(&line, lenient())
	for err == nil {
		var token jsontext.Token
		if token, err = in.ReadToken(); err != nil {
			break
		}
		if token.Kind() == '"' {
			token = jsontext.String(t.redactor.String(token.String()))
		}
		err = out.WriteToken(token)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return line.Bytes(), nil
}

func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// createPrivateFile makes a new file that only the runner's user can read.
func createPrivateFile(path string, folders []string) (*os.File, error) {
	folder, name := filepath.Split(path)
	if name == "" {
		return nil, errors.New("that is a folder")
	}
	if strings.EqualFold(path, "true") || strings.EqualFold(path, "false") {
		return nil, errors.New("it is no switch, so leave it out for no transcript")
	}
	top, folder, err := MakeFolder(folder, folders)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	name = filepath.Join(folder, name)
	if earlier, err := top.Lstat(name); err == nil && !earlier.Mode().IsRegular() {
		return nil, errors.New("a folder or a link is in its place")
	}
	_ = top.Remove(name) // An earlier file would keep its mode and its hard links. If it stays, OpenFile fails.
	file, err := top.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Chown(top.UID, top.GID); err != nil {
		return nil, errors.Join(err, file.Close(), top.Remove(name))
	}
	return file, nil
}
