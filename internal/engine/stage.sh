#!/usr/bin/env bash
# Puts the worker's edits since the commit $1, and nothing else, into the index of its clone.
# It runs under the worker's uid, so it keeps a change tidy and guards nothing.
set -eu
base=$1
rm -f .git/index.lock
mkdir -p .git/info

in_base() { git cat-file -e "$base:$1" 2>/dev/null; }

# What tools leave behind is left out, unless the base tracks files there.
leave_out() {
  if [[ $1 == . ]] || in_base "$1" || git check-ignore --quiet --no-index -- "$1" 2>/dev/null; then return 0; fi
  git --literal-pathspecs rm -r --quiet --cached --force --ignore-unmatch -- "$1"
  printf '/%s\n' "$1" | sed 's/[][*?\\ ]/\\&/g' >>.git/info/exclude
  printf '%s\n' "$1" >>.git/left-out
}
while IFS= read -r -d '' path; do
  path=${path#./}
  folder=$(dirname -- "$path")
  case /$path in
  */pyvenv.cfg | */CACHEDIR.TAG) leave_out "$folder" ;;
  */core | */core.[0-9]*) if ! grep -Iq '' -- "$path" || [[ $(wc -c <"$path") -gt 1000000 ]]; then leave_out "$path"; fi ;;
  *.orig | *.rej | *.bak | *.pyc | *.o | *.class | *.swp)
    git ls-tree --name-only "$base" -- "$folder/" | grep -q "\.${path##*.}\$" || leave_out "$path" ;;
  *) leave_out "$path" ;;
  esac
done < <(find . -name .git -prune \
  -o -type d \( -name node_modules -o -name .venv -o -name __pycache__ -o -name '.*_cache' -o -name .tox -o -name .gradle \
  -o -name '*.egg-info' \) -print0 -prune \
  -o -type f \( -name pyvenv.cfg -o -name CACHEDIR.TAG -o -name nohup.out -o -name .DS_Store -o -name core -o -name 'core.[0-9]*' \
  -o -name '*.orig' -o -name '*.rej' -o -name '*.bak' -o -name '*.pyc' -o -name '*.o' -o -name '*.class' -o -name '*.swp' \
  -o -name '*~' -o -name .coverage -o -name npm-debug.log -o -name yarn-error.log \) -print0)

# So is a program that a compiler made, as `go build` does beside the source.
while IFS= read -r -d '' path; do
  if [[ -f $path && -x $path && ! -L $path ]] && cmp -s -n 4 "./$path" <(printf '\177ELF'); then leave_out "$path"; fi
done < <(git ls-files -z --others --exclude-standard && git diff-index --cached -z --name-only --find-renames --diff-filter=A "$base")
export GIT_LITERAL_PATHSPECS=1

# A scaffolder's `git init` would make an empty submodule of its folder.
while IFS= read -r -d '' change && IFS= read -r -d '' path; do
  if [[ $change == ':000000 160000 '* ]] && ! grep -qsF "path = $path" .gitmodules; then git update-index --force-remove -- "$path"; fi
done < <(git diff-index --cached -z --diff-filter=A "$base")
while IFS= read -r -d '' path; do
  if [[ $path == */ ]]; then find "./$path" -name .git -prune -exec rm -rf {} +; fi
done < <(git ls-files -z --others --exclude-standard)

# Git would store a copy of each unchanged file whose time it cannot trust, since it cannot touch the pack that it borrows.
git update-index -q --unmerged --ignore-missing --ignore-submodules --refresh
git add --all

# Git takes a file for changed when a rule for line ends came after it. One that is as it was checked out is not.
while IFS= read -r -d '' change && IFS= read -r -d '' path; do
  read -r old_mode new_mode old_blob _ <<<"${change#:}"
  if [[ $old_mode == "$new_mode" && -f $path ]] && git cat-file --filters "$base:$path" | cmp -s - "./$path"; then
    git update-index --cacheinfo "$old_mode,$old_blob,$path"
  fi
done < <(git diff-index --cached -z --diff-filter=M "$base")

# A file for Git LFS leaves as its content. The dispatcher scans and stores that.
while IFS= read -r -d '' path && IFS= read -r -d '' _ && IFS= read -r -d '' filter; do
  if [[ $filter == lfs && -f $path && ! -L $path ]]; then
    git update-index --cacheinfo "$(git ls-files --stage -- "$path" | cut -c1-6),$(git hash-object -w --no-filters -- "$path"),$path"
  fi
done < <(git diff-index --cached -z --name-only --find-renames=100% --diff-filter=AM "$base" | git check-attr -z --stdin filter)
