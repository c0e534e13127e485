package worker

import (
	"archive/zip"
	"encoding/json"
	"io"
	"os"
)

// An entry is a zip file, for its checksums: a label that says what the content is good for, and the content.
const (
	labelName     = "label.json"
	contentName   = "content.tar"
	maxLabelBytes = 1 << 20
)

// CacheEntry is one that was opened. It stays the same when another run replaces it.
type CacheEntry struct {
	*os.File
	archive *zip.Reader
}

// WriteEntry does not compress: actions/cache does, and a disk is faster without.
func (f *CacheFolder) WriteEntry(name string, label any, fill func(io.Writer) error) error {
	return f.Write(name, func(file io.Writer) error {
		archive := zip.NewWriter(file)
		member, err := archive.CreateHeader(&zip.FileHeader{Name: labelName})
		if err == nil {
			err = json.NewEncoder(member).Encode(label)
		}
		if err == nil {
			member, err = archive.CreateHeader(&zip.FileHeader{Name: contentName})
		}
		if err == nil {
			err = fill(member)
		}
		if err != nil {
			return err
		}
		return archive.Close()
	})
}

// ReadEntry decodes the entry's label.
func (f *CacheFolder) ReadEntry(name string, label any) (*CacheEntry, error) {
	file, err := f.Read(name)
	if err != nil {
		return nil, err
	}
	entry := &CacheEntry{File: file}
	if err := entry.readLabel(label); err != nil {
		file.Close()
		return nil, err
	}
	return entry, nil
}

func (e *CacheEntry) readLabel(label any) error {
	info, err := e.Stat()
	if err != nil {
		return err
	}
	if e.archive, err = zip.NewReader(e.File, info.Size()); err != nil {
		return err
	}
	member, err := e.archive.Open(labelName)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(member, maxLabelBytes))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, label)
}

// Content reads all of it once, so that nothing of a damaged entry is handed out.
func (e *CacheEntry) Content() (io.Reader, error) {
	member, err := e.archive.Open(contentName)
	if err == nil {
		_, err = io.Copy(io.Discard, member)
	}
	if err != nil {
		return nil, err
	}
	return e.archive.Open(contentName)
}
