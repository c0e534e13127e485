package prompt

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/autoducks-action/agent/internal/report"
)

const png = "\x89PNG\r\n\x1a\nduck"

// attachments redirects to storage as GitHub does. It has the contents by number, and counts what it is asked.
func attachments(t *testing.T, contents ...string) (server string, asked *atomic.Int32) {
	asked = new(atomic.Int32)
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for i, content := range contents {
			if r.URL.Path == attachment(i) {
				_, _ = io.WriteString(w, content)
				return
			}
		}
		http.NotFound(w, r)
	}))
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		http.Redirect(w, r, storage.URL+r.URL.Path, http.StatusFound)
	}))
	t.Cleanup(storage.Close)
	t.Cleanup(api.Close)
	return api.URL, asked
}

func attachment(number int) string { return fmt.Sprintf("/user-attachments/assets/%036d", number) }

func withPictures(t *testing.T, server string, passages ...Passage) (files map[string]string, prompt, notes string) {
	record := new(report.Record)
	pictures := NewPictures(server+"/acme/pond", record)
	pictures.AddTo(t.Context(), Brief{Passages: passages})
	brief := pictures.AddTo(t.Context(), Brief{Passages: passages, Files: map[string]string{"change.diff": "+"}})
	prompt, err := brief.Text()
	if err != nil {
		t.Fatal(err)
	}
	return brief.Files, prompt, strings.Join(record.Entries().Notes, "\n")
}

func TestAPictureIsDownloadedOnceAndHandedOver(t *testing.T) {
	server, asked := attachments(t, png)
	address := server + attachment(0)
	files, prompt, notes := withPictures(t, server, Prose("ISSUE_BODY", "![a]("+address+")"), Prose("COMMENTS", `<img src="`+address+`">`))
	if files["picture-1.png"] != png || len(files) != 2 || !strings.Contains(prompt, address+" is picture-1.png") || notes != "" {
		t.Errorf("%q\n%s\n%s", files, prompt, notes)
	}
	if asked.Load() != 1 {
		t.Errorf("%d requests", asked.Load())
	}
}

func TestWhatIsNoAttachedPictureIsLeftOutAndNamed(t *testing.T) {
	server, asked := attachments(t, "<svg/>", png+strings.Repeat("a", maxPictureBytes))
	elsewhere, askedElsewhere := attachments(t, png)
	for address, why := range map[string]string{
		server + attachment(0): "no PNG", server + attachment(1): "over 10 MiB", server + attachment(2): "404",
		elsewhere + attachment(0): "not an attachment", server + "/acme/pond/raw/main/a.png": "not an attachment",
		server + attachment(0) + "?a=b": "not an attachment", elsewhere + "/" + server + attachment(0): "not an attachment",
	} {
		files, prompt, notes := withPictures(t, server, Prose("ISSUE_BODY", "![a]("+address+")"))
		if len(files) != 1 || !strings.Contains(prompt, why) || !strings.Contains(notes, why) {
			t.Errorf("%s: %d files, notes %q, want %q", address, len(files), notes, why)
		}
	}
	if asked.Load() != 3 || askedElsewhere.Load() != 0 {
		t.Errorf("%d requests, and %d to another host", asked.Load(), askedElsewhere.Load())
	}
}

func TestPicturesInCodeOrHiddenTextAreNotDownloaded(t *testing.T) {
	server, asked := attachments(t, png)
	shown := "![a](" + server + attachment(0) + ")"
	if withPictures(t, server, Code("DIFF", shown), Prose("ISSUE_BODY", "<!-- "+shown+" -->\n\n`"+shown+"`")); asked.Load() != 0 {
		t.Error("it was downloaded")
	}
}

func TestTheNumberOfPicturesIsBounded(t *testing.T) {
	var contents, shown []string
	for range maxPictures + 2 {
		contents = append(contents, png)
	}
	server, asked := attachments(t, contents...)
	for i := range contents {
		shown = append(shown, "![a]("+server+attachment(i)+")")
	}
	_, _, notes := withPictures(t, server, Prose("ISSUE_BODY", strings.Join(shown, "\n")))
	if asked.Load() != maxPictures || !strings.Contains(notes, "did not get 2 pictures") {
		t.Errorf("%d requests; %s", asked.Load(), notes)
	}
}
