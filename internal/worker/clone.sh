#!/usr/bin/env bash
# Makes a worker's clone, which has no remote and no credential. Usage: clone.sh FUNCTION ARGUMENT...
# It runs in the clone under the worker's uid. Git never runs there under any other.
set -e -o pipefail

init() {
  local branch=$1 objects=$2 shallow=$3
  git init --quiet --template=
  git symbolic-ref HEAD "refs/heads/$branch"
  mkdir -p .git/info
  printf '%s\n' "$objects" >.git/objects/info/alternates
  [ -z "$shallow" ] || printf '%s' "$shallow" >.git/shallow
  if [ -d "$objects/../lfs" ]; then # git-lfs reads content from an alternate, as git reads objects.
    git config filter.lfs.process 'git-lfs filter-process'
    git config lfs.skipDownloadErrors true
  fi
}

# In a spare tree, this writes only the files that differ.
check_out() {
  local branch=$1 objects=$2 shallow=$3 commit=$4
  init "$branch" "$objects" "$shallow"
  git reset --quiet --hard "$commit"
}

# One process takes less processor time than several, and leaves a core to what runs meanwhile.
write_spare() {
  local branch=$1 objects=$2 commit=$3
  init "$branch" "$objects" ''
  git -c checkout.workers=1 read-tree --reset -u "$commit"
}

# Fails if moving the spare tree from one commit to the other would not give the files of a fresh checkout.
spare_fits() {
  touch .git/index # No file has changed since the index was written, so git need not read the newest ones again.
  git diff-tree --quiet -r "$1" "$2" -- ':(glob)**/.gitattributes'
}

# Keeps the files that set-up added out of the patch, whatever the worker does to .gitignore.
ignore_untracked() {
  git ls-files -z --others --directory --no-empty-directory |
    sed -z 's/[][*?\\ ]/\\&/g; s/[\n\r]/?/g; s,^,/,' | tr '\0' '\n' >>.git/info/exclude
}

# Undoes a set-up's edits to tracked files, and ignores the files that it added.
reset_to() {
  git reset --quiet --hard "$1"
  ignore_untracked
}

# Adds the commits and tags of a bare repository. A commit stays in .git/shallow only if a parent of it is still missing.
add_history() {
  local history=$1 commit parents parent
  printf '%s\n' "$history/objects" >>.git/objects/info/alternates
  git --git-dir="$history" for-each-ref --format='%(objectname) %(refname)' refs/tags >.git/packed-refs
  touch .git/shallow
  mv .git/shallow .git/shallow.old
  git rev-list --no-walk --parents --stdin <.git/shallow.old | while read -r commit parents; do
    for parent in $parents; do git cat-file -e "$parent" || echo "$commit"; done
  done >.git/shallow.new
  [ ! -e "$history/shallow" ] || cat "$history/shallow" >>.git/shallow.new
  [ ! -s .git/shallow.new ] || sort -u .git/shallow.new >.git/shallow
  rm .git/shallow.old .git/shallow.new
}

# Takes a path, a commit and a bare repository for each submodule. The repository is empty if it could not be fetched.
add_submodules() {
  while [ $# -gt 0 ]; do
    local path=./$1 commit=$2 repository=$3
    if [ -n "$repository" ]; then
      git init --quiet --template= "$path"
      printf '%s\n' "$repository/objects" >>"$path/.git/objects/info/alternates"
      echo "$commit" >>"$path/.git/shallow"
      git -C "$path" checkout --quiet --force --detach "$commit"
      git -C "$path/.." submodule --quiet init -- "${path##*/}" 2>/dev/null || true
    elif [ -e "$path/.git" ] && [ "$(git -C "$path" rev-parse HEAD)" != "$commit" ]; then
      rm -rf "$path" && mkdir "$path" # At another commit it would count as a change.
    fi
    shift 3
  done
}

"$@"
