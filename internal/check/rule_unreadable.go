package check

// everyFileIsReadable counts any workflow, since one that cannot be read may be the one with the key.
func everyFileIsReadable(r *repository, report reporter) {
	for place, err := range r.unreadable {
		report(Error, place, "%v", err)
	}
	for _, w := range r.workflows {
		if !w.Exists() {
			report(Warning, w.Place, "the file holds no workflow; restore or delete it")
		}
	}
}
