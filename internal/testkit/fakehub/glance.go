package fakehub

import (
	"cmp"
	"fmt"
)

func (h *Hub) queryGlances(c *call, op operation) reply {
	if !c.token.grants("checks=read") {
		return graphQLError("FORBIDDEN", "Resource not accessible by integration")
	}
	ids, _ := op.Variables["ids"].([]any)
	return ok(object{"data": object{"nodes": each(ids, func(id any) object {
		i := h.findNode(fmt.Sprint(id))
		if i == nil || i.pull == nil {
			return nil
		}
		state, _ := h.mergeability(i) // An error counts as a conflict, which the client then reads for itself.
		suites := h.suitesJSON(i.pull.HeadSHA)
		return object{
			"number": i.Number, "mergeable": cmp.Or(map[Mergeability]string{Dirty: "CONFLICTING", Unknown: "UNKNOWN"}[state], "MERGEABLE"),
			"reviews":       object{"totalCount": len(filter(i.pull.reviews, func(r Review) bool { return r.State == "CHANGES_REQUESTED" }))},
			"reviewThreads": object{"totalCount": len(filter(i.pull.reviews, func(r Review) bool { return len(r.Comments) > 0 }))},
			"commits":       object{"nodes": []object{{"commit": object{"checkSuites": object{"totalCount": len(suites), "nodes": suites}}}}},
		}
	})}})
}
