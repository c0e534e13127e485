package engine

// Loan is what the dispatcher fetched for a worker's clone beyond its commit. Every folder is a bare repository.
type Loan struct {
	History    string      // earlier commits and their tags; empty when they could not be had
	Submodules []Submodule // each before those inside it
}

// Submodule is a gitlink. Either Repository holds its commit, or Missing says why none does.
type Submodule struct{ Path, Commit, Repository, Missing string }
