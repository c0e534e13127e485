package fakehub

import (
	"fmt"
	"strings"
	"time"
)

// StampLate puts a comment's updated_at a second after its created_at with no edit, as GitHub sometimes does.
func (h *Hub) StampLate(id int64) {
	defer h.lock()()
	m := h.mustComment(id)
	m.UpdatedAt = m.CreatedAt.Add(time.Second)
}

func (h *Hub) queryLastEdits(op operation) reply {
	ids, _ := op.Variables["ids"].([]any)
	return ok(object{"data": object{"nodes": each(ids, func(id any) object {
		switch m := h.comments[int64(positive(strings.TrimPrefix(fmt.Sprint(id), "IC_"), 0))]; {
		case m == nil:
			return nil
		case m.Editor == "":
			return object{"lastEditedAt": nil}
		default:
			return object{"lastEditedAt": m.UpdatedAt}
		}
	})}})
}
