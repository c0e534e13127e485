package fakehub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

type object = map[string]any

// reply is a whole response. A []byte body is sent as it is; any other, as JSON.
type reply struct {
	status int
	header http.Header
	body   any
}

func ok(body any) reply      { return reply{status: http.StatusOK, body: body} }
func created(body any) reply { return reply{status: http.StatusCreated, body: body} }
func noContent() reply       { return reply{status: http.StatusNoContent} }
func notFound() reply        { return failure(http.StatusNotFound, "Not Found") }
func broken(err error) reply { return failure(http.StatusInternalServerError, err.Error()) }
func badJSON() reply         { return failure(http.StatusBadRequest, "Problems parsing JSON") }

func failure(status int, message string, details ...any) reply {
	body := object{"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status)}
	if details != nil {
		body["errors"] = details
	}
	return reply{status: status, body: body}
}

func unprocessable(message string, details ...any) reply {
	return failure(http.StatusUnprocessableEntity, message, details...)
}

func invalid(resource, message string) reply {
	return unprocessable("Validation Failed", object{"resource": resource, "code": "custom", "message": message})
}

func invalidField(resource, field, code string) reply {
	return unprocessable("Validation Failed", object{"resource": resource, "field": field, "code": code})
}

func notAccessible(t Token, need string) reply {
	kind := "personal access token"
	if isBot(t.Login) {
		kind = "integration"
	}
	r := failure(http.StatusForbidden, "Resource not accessible by "+kind)
	if need != "" {
		r = r.with("X-Accepted-GitHub-Permissions", need)
	}
	return r
}

func (r reply) with(key, value string) reply {
	if r.header == nil {
		r.header = http.Header{}
	}
	r.header.Set(key, value)
	return r
}

// encoded fixes the body as bytes, after which it shares nothing with the hub's state.
func (r reply) encoded() reply {
	if _, raw := r.body.([]byte); raw || r.body == nil {
		return r
	}
	r.body = mustJSON(r.body)
	return r.with("Content-Type", "application/json; charset=utf-8")
}

func mustJSON(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// page renders the requested page of items, with GitHub's Link header.
func page[T any](c *call, items []T, render func(T) object) reply {
	query := c.URL.Query()
	size := min(positive(query.Get("per_page"), 30), cmp.Or(c.maxPerPage, 100))
	last := max(1, (len(items)+size-1)/size)
	number := min(positive(query.Get("page"), 1), last+1)
	r := ok(each(items[min((number-1)*size, len(items)):min(number*size, len(items))], render))
	link := func(n int, rel string) string {
		query.Set("page", strconv.Itoa(n))
		return fmt.Sprintf("<%s%s?%s>; rel=%q", c.origin, c.URL.EscapedPath(), query.Encode(), rel)
	}
	var rels []string
	if number < last {
		rels = append(rels, link(number+1, "next"), link(last, "last"))
	}
	if number > 1 {
		rels = append(rels, link(number-1, "prev"), link(1, "first"))
	}
	if rels == nil {
		return r
	}
	return r.with("Link", strings.Join(rels, ", "))
}

// countedPage is page for the routes that wrap their list in an object.
func countedPage[T any](c *call, key string, items []T, render func(T) object) reply {
	r := page(c, items, render)
	r.body = object{"total_count": len(items), key: r.body}
	return r
}

func positive(text string, fallback int) int {
	if n, err := strconv.Atoi(text); err == nil && n > 0 {
		return n
	}
	return fallback
}

func each[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func filter[T any](items []T, keep func(T) bool) []T {
	var out []T
	for _, item := range items {
		if keep(item) {
			out = append(out, item)
		}
	}
	return out
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// fill gives each of the space-separated keys the same value.
func fill(o object, value any, keys string) object {
	for key := range strings.FieldsSeq(keys) {
		o[key] = value
	}
	return o
}

// links adds the NAME_url fields that GitHub always sends and that nothing follows.
func (h *Hub) links(o object, base, names string) object {
	if h.terse {
		return o
	}
	for name := range strings.FieldsSeq(names) {
		o[name+"_url"] = base + "/" + name
	}
	return o
}

func orNull[T string | int | time.Time](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}

func (h *Hub) apiURL(path ...any) string { return h.URL + "/repos/" + h.Repo + fmt.Sprint(path...) }
func (h *Hub) webURL(path ...any) string { return h.URL + "/" + h.Repo + fmt.Sprint(path...) }
