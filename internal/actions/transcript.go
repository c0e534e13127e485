package actions

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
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

// Transcript is a transcript that is being written. It is safe for concurrent use. A nil File records nothing.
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
	file, err := createForRunner(path, folders)
	if err != nil {
		return nil, fmt.Errorf("the transcript input is %q: %w; name a file in the workspace or in runner.temp", path, err)
	}
	f := &Transcript{redactor: redactor, file: file, room: maxBulkBytes}
	f.Add(0, "transcript", map[string]int{"version": transcriptVersion})
	return f, nil
}

// Add records a short entry about a worker, or with 0 about the run.
func (f *Transcript) Add(worker int, kind string, data any) {
	if f == nil {
		return
	}
	f.lock.Lock()
	defer f.lock.Unlock()
	f.write(f.encode(worker, kind, data))
}

// AddBulk records an entry that may be long, as long as there is room.
func (f *Transcript) AddBulk(worker int, kind string, data any) {
	if f == nil {
		return
	}
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.room > 0 {
		line, err := f.encode(worker, kind, data)
		if f.room -= len(line); f.room >= 0 && err == nil {
			f.write(line, nil)
			return
		}
	}
	f.leftOut++
}

// AddOutput records a line that a worker printed. It stays inside its entry, so it cannot pass for the dispatcher's.
func (f *Transcript) AddOutput(worker int, line []byte) {
	if f == nil {
		return
	}
	if value := jsontext.Value(line); value.Kind() == '{' && value.IsValid(lenient()) {
		f.AddBulk(worker, "output", value)
	} else {
		f.AddBulk(worker, "output", string(bytes.TrimRight(line, "\n")))
	}
}

// Close ends the transcript, and returns the first failure to write it.
func (f *Transcript) Close() error {
	if f == nil {
		return nil
	}
	f.lock.Lock()
	defer f.lock.Unlock()
	f.write(f.encode(0, "end", map[string]int{"left_out": f.leftOut}))
	if err := errors.Join(f.err, f.file.Close()); err != nil {
		return fmt.Errorf("the transcript is incomplete: %w", err)
	}
	return nil
}

func (f *Transcript) write(line []byte, err error) {
	if f.err == nil && err == nil {
		_, err = f.file.Write(line)
	}
	if f.err == nil {
		f.err = err
	}
}

// encode redacts each text as it reads, not as it is escaped: an escape could hide a secret, and a mask could break one.
func (f *Transcript) encode(worker int, kind string, data any) ([]byte, error) {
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
			token = jsontext.String(f.redactor.String(token.String()))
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
