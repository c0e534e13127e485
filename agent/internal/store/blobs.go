package store

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// eachBlob streams the new content of each file through visit, with one run of git.
func (s *gitDir) eachBlob(ctx context.Context, files []File, visit func(path string, content io.Reader) error) error {
	files = slices.DeleteFunc(slices.Clone(files), func(file File) bool { return !file.hasContent() })
	var wanted strings.Builder
	for _, file := range files {
		wanted.WriteString(file.now.id + "\n")
	}
	batch := call{args: []string{"cat-file", "--batch=%(objectsize)"}, stdin: strings.NewReader(wanted.String())}
	return s.stream(ctx, batch, func(out io.Reader) error {
		blobs := bufio.NewReader(out)
		for _, file := range files {
			var size int64
			if _, err := fmt.Fscanln(blobs, &size); err != nil {
				return fmt.Errorf("read %s: %w", file.Path, err)
			}
			if err := visit(file.Path, io.LimitReader(blobs, size)); err != nil {
				return err
			}
			if _, err := blobs.Discard(len("\n")); err != nil {
				return fmt.Errorf("read %s: %w", file.Path, err)
			}
		}
		return nil
	})
}

// stream hands git's output to read as it comes.
func (s *gitDir) stream(ctx context.Context, c call, read func(io.Reader) error) error {
	out, in := io.Pipe()
	c.stdout = in
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		in.CloseWithError(s.run(ctx, c))
	}()
	err := read(out)
	_ = out.Close()
	<-ended
	return err
}
