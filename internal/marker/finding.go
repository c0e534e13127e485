package marker

// FindingLabel is on every issue that a finding was filed as.
const FindingLabel = "autoducks:finding"

// FindingState is the state in the body of such an issue.
type FindingState struct {
	Pull int    `json:"pull"`
	Key  string `json:"key"`
}
