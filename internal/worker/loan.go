package worker

import "context"

const (
	// historyScript joins two lists of cut-off commits. The dispatcher's names some whose parents the history has brought.
	historyScript = `printf '%s\n' "$1/objects" >> .git/objects/info/alternates
git --git-dir="$1" for-each-ref --format='%(objectname) %(refname)' refs/tags > .git/packed-refs
touch .git/shallow
mv .git/shallow .git/cut
git rev-list --no-walk --parents --stdin < .git/cut | while read -r commit parents; do
  for parent in $parents; do git cat-file -e "$parent" || echo "$commit"; done
done > .git/shallow.new
[ ! -e "$1/shallow" ] || cat "$1/shallow" >> .git/shallow.new
[ ! -s .git/shallow.new ] || sort -u .git/shallow.new > .git/shallow
rm .git/cut .git/shallow.new`

	// submoduleScript takes a path, a commit and a repository for each submodule.
	// Without a repository it empties a folder that is at another commit, which would otherwise count as a change.
	submoduleScript = `while [ $# -gt 0 ]; do
  if [ -n "$3" ]; then
    git init --quiet --template= "./$1"
    printf '%s\n' "$3/objects" >> "./$1/.git/objects/info/alternates"
    echo "$2" >> "./$1/.git/shallow"
    git -C "./$1" checkout --quiet --force --detach "$2"
    git -C "./$1/.." submodule --quiet init -- "${1##*/}" 2>/dev/null || true
  elif [ -e "./$1/.git" ] && [ "$(git -C "./$1" rev-parse HEAD)" != "$2" ]; then
    rm -rf "./$1" && mkdir "./$1"
  fi
  shift 3
done`
)

// borrow gives a new clone its earlier commits, their tags and its submodules.
func borrow(ctx context.Context, ws *workspace, checkout Checkout, commit string) error {
	if checkout.Loan == nil {
		return nil
	}
	if history := checkout.Loan(commit).History; history != "" {
		if err := ws.step(ctx, "the clone's history", nil, historyScript, history); err != nil {
			return err
		}
	}
	return borrowSubmodules(ctx, ws, checkout, commit)
}

// borrowSubmodules checks out the submodules of the commit that the clone is at.
func borrowSubmodules(ctx context.Context, ws *workspace, checkout Checkout, commit string) error {
	if checkout.Loan == nil {
		return nil
	}
	var args []string
	for _, submodule := range checkout.Loan(commit).Submodules {
		args = append(args, submodule.Path, submodule.Commit, submodule.Repository)
	}
	if len(args) == 0 {
		return nil
	}
	return ws.step(ctx, "the clone's submodules", nil, submoduleScript, args...)
}
