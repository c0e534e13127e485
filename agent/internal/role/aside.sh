#!/usr/bin/env bash
# Finds the work since the commit $1 that is in a developer's clone but not in its working tree. If $2 is true, it puts back what fits.
# It prints a place, a path and a diff for each file that stays behind, and a place and two empty fields for what it has put back.
# Each field ends with a zero byte. It runs under the worker's uid, and guards nothing.
set -eu +o pipefail
start=$1 put_back=$2
rm -f .git/index.lock .git/HEAD.lock
export GIT_LITERAL_PATHSPECS=1

say() {
  printf '%s\0%s\0' "$1" "${2-}"
  if [[ $# == 2 ]]; then head -c 300000 | tr -d '\0'; fi
  printf '\0'
}

# Whether the worker made the commit. Every other one is borrowed.
is_own() {
  local borrowed objects
  mapfile -t borrowed <.git/objects/info/alternates
  for objects in "${borrowed[@]}"; do
    if GIT_OBJECT_DIRECTORY=$objects git cat-file -e "$1"; then return 1; fi
  done
}

# Sees to the change between two trees, or to one path of it. What does not fit as a whole is tried file by file.
collect() {
  local place=$1 may_apply=$2 from=$3 to=$4 path
  local diff=(git diff-tree -r "$from" "$to") apply=(git apply --whitespace=nowarn)
  shift 4
  if "${diff[@]}" --patch --binary -- "$@" | "${apply[@]}" --reverse --check; then
    return # The working tree has it.
  elif $may_apply && "${diff[@]}" --patch --binary -- "$@" | "${apply[@]}"; then
    [[ $place == *untracked* ]] || "${diff[@]}" -z --name-only --diff-filter=A -- "$@" | git update-index --add --replace -z --stdin
    say "$place"
  elif [[ $# == 1 ]]; then
    "${diff[@]}" --patch -- "$1" | say "$place" "$1"
  else
    while IFS= read -r -d '' path; do collect "$place" "$may_apply" "$from" "$to" "$path"; done < <("${diff[@]}" -z --name-only)
  fi
}

# In a rebase, or on an old commit, the working tree lacks commits. Published as it is, it would undo them.
home='' place='the checkout of another commit' may_apply=true
branch=$(<.git/opened) head=$(git rev-parse --verify --quiet HEAD || echo "$start")
if [[ $head != "$start" && $(git symbolic-ref --quiet HEAD) != "$branch" ]] && ! is_own "$head"; then
  home=$(git rev-parse --verify --quiet "$branch" || echo "$start")
fi
for file in .git/rebase-{merge,apply}/orig-head; do
  if [[ -e $file ]]; then home=$(<"$file") place='an unfinished rebase' may_apply=false; fi
done
if [[ $home ]] && $put_back; then
  git add --update
  edited=$(git write-tree)
  git read-tree --reset -u "$home"
  git update-ref --no-deref HEAD "$home"
  say "$place"
  collect "$place" $may_apply "$head" "$edited"
  head=$home
elif [[ $home ]]; then
  say "$place" . </dev/null
fi

# A merge, a cherry-pick or a stash that stopped at a conflict must not leave its markers in the change.
while IFS= read -r -d '' path; do
  if grep -qs '^<<<<<<< ' "./$path"; then
    git diff-index --patch "$head" -- "$path" | say 'an unresolved conflict' "$path"
    if $put_back; then git checkout --quiet --ours -- "$path" || true; fi
  fi
done < <(git ls-files -z --unmerged | cut -zf2- | uniq -z)

# To see a test fail, a worker commits and then checks out the old version of some files.
if $put_back && is_own "$head"; then
  while IFS= read -r -d '' path; do collect 'its last commit' true "$start" "$head" "$path"; done < <(
    git diff-tree -r -z --name-only "$start" "$head" | sort -z | comm -z -23 - <(git diff -z --name-only --no-renames "$start" | sort -z))
fi

while read -r commit name; do
  if is_own "$commit"; then collect "$name" "$put_back" "$(git merge-base "$head" "$commit" || echo "$start")" "$commit"; fi
done < <(git for-each-ref --no-merged="$head" --format='%(objectname) %(refname)' refs/heads)

while read -r stash name; do
  collect "$name" "$put_back" "$stash^1" "$stash"
  if git cat-file -e "$stash^3"; then collect "$name, untracked" "$put_back" "$(git mktree </dev/null)" "$stash^3"; fi
done < <(
  for file in .git/rebase-{merge,apply}/autostash .git/MERGE_AUTOSTASH; do [[ ! -e $file ]] || echo "$(<"$file") autostash"; done
  git stash list --format='%H %gd'
)
