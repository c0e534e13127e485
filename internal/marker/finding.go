package marker

// FindingLabel is on every issue that a finding was filed as.
const FindingLabel = "autoducks:finding"

// FindingState is the state in the body of such an issue.
type FindingState struct {
	Pull int    `json:"pull"`
	Key  string `json:"key"`
}

// Deferred is the kind of an issue that /defer has moved findings into.
const Deferred Kind = "deferred"

// DeferredState is the state in its body.
type DeferredState struct {
	Pull int      `json:"pull"`
	Keys []string `json:"keys"` // of all that were deferred so far
}
