package fakehub

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Event is an entry of an issue's history, such as "labeled", "unlabeled", "closed" or "base_ref_changed".
type Event struct {
	ID                 int64
	Kind, Actor, Label string
	At                 time.Time
}

// Label adds labels to an issue or pull request as login.
func (h *Hub) Label(number int, login string, labels ...string) {
	defer h.lock()()
	h.addLabels(h.mustIssue(number), login, labels)
}

// Unlabel takes a label off as login.
func (h *Hub) Unlabel(number int, login, label string) {
	defer h.lock()()
	h.removeLabel(h.mustIssue(number), login, label)
}

func (h *Hub) record(i *issue, login, kind, label string) {
	i.UpdatedAt = h.tick()
	i.Events = append(i.Events, Event{h.nextID(), kind, login, label, i.UpdatedAt})
}

func (i *issue) labelIndex(label string) int {
	return slices.IndexFunc(i.Labels, func(l string) bool { return strings.EqualFold(l, label) })
}

func (h *Hub) addLabels(i *issue, login string, labels []string) {
	for _, label := range labels {
		if i.labelIndex(label) < 0 {
			i.Labels = append(i.Labels, label)
			h.record(i, login, "labeled", label)
		}
	}
}

func (h *Hub) removeLabel(i *issue, login, label string) bool {
	at := i.labelIndex(label)
	if at >= 0 {
		h.record(i, login, "unlabeled", i.Labels[at])
		i.Labels = slices.Delete(i.Labels, at, at+1)
	}
	return at >= 0
}

func (h *Hub) labelJSON(name string) object {
	id := crc32.ChecksumIEEE([]byte(name))
	return object{
		"id": id, "node_id": fmt.Sprint("LA_", id), "name": name, "color": "ededed", "default": false, "description": "",
		"archived_at": nil, "archived_by": nil,
		"url": h.apiURL("/labels/", url.PathEscape(name)),
	}
}

func (h *Hub) listLabels(c *call, i *issue) reply { return page(c, i.Labels, h.labelJSON) }

func (h *Hub) postLabels(c *call, i *issue) reply {
	var in struct{ Labels []string }
	if !c.decode(&in.Labels) && !c.decode(&in) {
		return badJSON()
	}
	h.addLabels(i, c.token.Login, in.Labels)
	return ok(each(i.Labels, h.labelJSON))
}

func (h *Hub) deleteLabel(c *call, i *issue) reply {
	if !h.removeLabel(i, c.token.Login, c.args[1]) {
		return failure(http.StatusNotFound, "Label does not exist")
	}
	return ok(each(i.Labels, h.labelJSON))
}

func (h *Hub) listEvents(c *call, i *issue) reply {
	return page(c, i.Events, func(e Event) object {
		o := fill(object{
			"id": e.ID, "node_id": fmt.Sprint("E_", e.ID), "event": e.Kind, "actor": h.userJSON(e.Actor), "created_at": e.At,
			"url": h.apiURL("/issues/events/", e.ID),
		}, nil, "commit_id commit_url performed_via_github_app")
		if e.Label != "" {
			o["label"] = object{"name": e.Label, "color": "ededed"}
		}
		return o
	})
}

func (h *Hub) getLabel(c *call) reply {
	description, defined := h.labels[strings.ToLower(c.args[0])]
	if !defined {
		return notFound()
	}
	return ok(fill(h.labelJSON(c.args[0]), description, "description"))
}

func (h *Hub) postLabel(c *call) reply {
	var in struct{ Name, Description string }
	if !c.decode(&in) {
		return badJSON()
	} else if _, defined := h.labels[strings.ToLower(in.Name)]; defined {
		return invalidField("Label", "name", "already_exists")
	} else if len(in.Description) > 100 {
		return invalid("Label", "description is too long (maximum is 100 characters)")
	}
	h.labels[strings.ToLower(in.Name)] = in.Description
	return created(fill(h.labelJSON(in.Name), in.Description, "description"))
}

// DefineLabel makes a label of the repository, or changes its description.
func (h *Hub) DefineLabel(name, description string) {
	defer h.lock()()
	h.labels[strings.ToLower(name)] = description
}
