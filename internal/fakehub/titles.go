package fakehub

import (
	"fmt"
	"strconv"
)

// Rename changes an issue's title as login.
func (h *Hub) Rename(number int, login, title string) {
	defer h.lock()()
	h.rename(h.mustIssue(number), login, title)
}

// rename leaves no event if the title stays the same.
func (h *Hub) rename(i *issue, login, title string) {
	if title != i.Title {
		i.Title, i.UpdatedAt = title, h.tick()
		h.record(i, login, "renamed", "")
		i.renames = append(i.renames, object{"id": fmt.Sprint("RTE_", h.nextID()), "currentTitle": title, "actor": actorJSON(login)})
	}
}

func (h *Hub) queryRenames(op operation) reply {
	i := h.findIssue(positive(op.argument("number"), 0))
	if i == nil {
		return graphQLError("NOT_FOUND", "Could not resolve to an Issue.")
	}
	to := min(positive(op.argument("before"), len(i.renames)), len(i.renames))
	from := max(to-positive(op.argument("last"), to), 0)
	return ok(object{"data": object{"repository": object{"issue": object{"timelineItems": object{
		"pageInfo": object{"hasPreviousPage": from > 0, "startCursor": strconv.Itoa(from)},
		"nodes":    append([]object{}, i.renames[from:to]...),
	}}}}})
}
