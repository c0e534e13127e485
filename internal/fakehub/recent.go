package fakehub

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

// listAllComments honours If-None-Match. As on GitHub, a 304 costs nothing of the allowance.
func (h *Hub) listAllComments(c *call) reply {
	since, _ := time.Parse(time.RFC3339, c.query("since")) // The zero time keeps all.
	all := each(slices.Sorted(maps.Keys(h.comments)), func(id int64) *Comment { return h.comments[id] })
	answer := page(c, filter(all, func(m *Comment) bool { return !m.UpdatedAt.Before(since) }), h.commentJSON)
	etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(mustJSON(answer.body)))
	if c.Header.Get("If-None-Match") == etag {
		h.allowance++
		answer = reply{status: http.StatusNotModified}
	}
	return answer.with("ETag", etag)
}
