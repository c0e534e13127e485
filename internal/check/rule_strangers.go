package check

func strangersAreNotTrusted(r *repository, report reporter) {
	const fix = "remove it, and name the people whom you trust in `allow`"
	for _, block := range r.accessBlocks() {
		for i, association := range block.Associations {
			switch place := r.placeIn(block, "trusted_associations", i); association {
			case "NONE", "FIRST_TIMER", "FIRST_TIME_CONTRIBUTOR":
				report(Error, place, "anyone with a GitHub account can be %s, and so spend your budget; %s", association, fix)
			case "CONTRIBUTOR":
				report(Warning, place, "one merged typo fix makes anyone a CONTRIBUTOR; %s", fix)
			case "MANNEQUIN":
				report(Warning, place, "a MANNEQUIN stands in for an imported author, whom nobody has vetted; %s", fix)
			}
		}
	}
}
