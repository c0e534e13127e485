package fakehub

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
)

// LFSObject returns the content that Git LFS holds under an id.
func (h *Hub) LFSObject(id string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return string(h.lfs[id])
}

// PutLFSObject stores content in Git LFS.
func (h *Hub) PutLFSObject(content string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.storeLFS([]byte(content))
}

func (h *Hub) storeLFS(content []byte) {
	if h.lfs == nil {
		h.lfs = map[string][]byte{}
	}
	h.lfs[fmt.Sprintf("%x", sha256.Sum256(content))] = content
}

// serveLFS speaks Git LFS's batch API and its basic transfers.
func (h *Hub) serveLFS(c *call) reply {
	var batch struct {
		Operation string
		Objects   []object
	}
	id := path.Base(c.URL.Path)
	switch {
	case c.Method == http.MethodGet:
		return ok(h.lfs[id])
	case c.Method == http.MethodPost && (id != "batch" || !c.decode(&batch)):
		return notFound()
	case batch.Operation != "download" && (!h.canPush(c.token) || !c.token.grants(writeContents)):
		return gitRefusal(http.StatusForbidden, "Permission denied.")
	case c.Method == http.MethodPut:
		h.storeLFS(c.body)
		return ok([]byte{})
	}
	for _, wanted := range batch.Objects {
		id, _ := wanted["oid"].(string)
		h.borrowLFS(id)
		switch _, stored := h.lfs[id]; {
		case stored == (batch.Operation == "download"):
			wanted["actions"] = object{batch.Operation: object{"href": h.CloneURL() + "/info/lfs/objects/" + id}}
		case !stored:
			wanted["error"] = object{"code": http.StatusNotFound, "message": "Object does not exist on the server"}
		}
	}
	return ok(object{"transfer": "basic", "objects": batch.Objects}).with("Content-Type", "application/vnd.git-lfs+json")
}
