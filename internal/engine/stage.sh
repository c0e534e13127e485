#!/usr/bin/env bash
# Prints the worker's edits since the commit $1, and nothing else, as a patch that is within the limits of a change.
# It runs under the worker's uid, so it keeps a change tidy and guards nothing.
set -eu
exec 3>&1 >&2
base=$1
max_files=3000 max_patch=$((16 << 20)) max_content=$((64 << 20))
rm -f .git/index.lock .git/staged .git/staged.lock
mkdir -p .git/info
: >.git/leavings
: >.git/too-large

# Whether the base has a path, or a file with its extension beside it. Git is asked once for each folder.
declare -A in_base
base_has() {
  local folder=./${1%"${1##*/}"} name
  if [[ ! ${in_base[$folder]-} ]]; then
    in_base[$folder]=1
    while IFS= read -r -d '' name; do
      in_base[$name]=1 in_base[$folder*.${name##*.}]=1
    done < <(git --literal-pathspecs ls-tree -z --name-only "$base" -- "$folder")
  fi
  [[ ${in_base[$1]-} || ${2-} && ${in_base[$folder*.$2]-} ]]
}

# What tools leave behind is left out, unless the base tracks files there.
leave_out() { [[ $1 == . ]] || base_has "$@" || printf './%s\0' "$1" >>.git/leavings; }
while IFS= read -r -d '' path; do
  folder=${path%/*} path=${path#./}
  case /$path in
  */pyvenv.cfg | */CACHEDIR.TAG) leave_out "${folder#./}" ;;
  */core | */core.[0-9]*) if ! grep -Iq '' -- "$path" || [[ $(wc -c <"$path") -gt 1000000 ]]; then leave_out "$path"; fi ;;
  *.orig | *.rej | *.bak | *.pyc | *.o | *.class | *.swp) leave_out "$path" "${path##*.}" ;;
  *) leave_out "$path" ;;
  esac
done < <(find . -name .git -prune -o ! -type l ! -readable -exec chmod u+rX {} \; -false \
  -o -type d \( -name node_modules -o -name .venv -o -name __pycache__ -o -name '.*_cache' -o -name .tox -o -name .gradle \
  -o -name '*.egg-info' \) -print0 -prune \
  -o -type f \( -name pyvenv.cfg -o -name CACHEDIR.TAG -o -name nohup.out -o -name .DS_Store -o -name core -o -name 'core.[0-9]*' \
  -o -name '*.orig' -o -name '*.rej' -o -name '*.bak' -o -name '*.pyc' -o -name '*.o' -o -name '*.class' -o -name '*.swp' \
  -o -name '*~' -o -name .coverage -o -name npm-debug.log -o -name yarn-error.log \) -print0)

ignore_leavings() {
  [[ -s .git/leavings ]] || return 0
  git check-ignore -z --no-index --stdin <.git/leavings | sort -z | comm -z -13 - <(sort -zu <.git/leavings) | cut -zc3- >.git/unignored
  : >.git/leavings
  [[ -s .git/unignored ]] || return 0
  git --literal-pathspecs rm -r --quiet --cached --force --ignore-unmatch --pathspec-from-file=.git/unignored --pathspec-file-nul
  sed -z 's/[][*?\\ ]/\\&/g; s,^,/,' .git/unignored | tr '\0' '\n' >>.git/info/exclude
  tr '\0' '\n' <.git/unignored >>.git/left-out
}
ignore_leavings

# So is a program that a compiler made, as `go build` does beside the source.
while IFS= read -r -d '' path; do
  if [[ -f $path && -x $path && ! -L $path ]] && cmp -s -n 4 "./$path" <(printf '\177ELF'); then leave_out "$path"; fi
done < <(git ls-files -z --others --exclude-standard && git diff-index --cached -z --name-only --find-renames --diff-filter=A "$base")
ignore_leavings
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

# The rest works on a copy of the index, so that a file which the worker has added stays added even if it does not fit.
cp -p .git/index .git/staged || true
export GIT_INDEX_FILE=$PWD/.git/staged

# Reads "KIND BYTES PATH" for each file, and adds to .git/too-large those that do not fit in $1 bytes and $2 files.
# Edits are taken first, and then new files, from the folders with the least in them. So a build's output comes last.
# New files that lie together and are named alike are taken or left together.
find_excess() {
  LC_ALL=C awk -v max_bytes="$1" -v max_files="$2" 'BEGIN { RS = ORS = "\0" }
    $1 == "gone" { gone[$2]++; next }
    $1 == "new" && gone[$2]-- > 0 { next }
    {
      path[++n] = substr($0, length($1 $2) + 3); group[n] = n
      if ($1 == "new") {
        depth = split(path[n], part, "/"); name = extension = part[depth]; if (!sub(/.*\./, "", extension)) extension = ""
        group[n] = substr(path[n], 1, length(path[n]) - length(name)) "/" (name ~ /[0-9]/ ? "#" : length(name)) "/" ($2 > 250000) extension
        for (i = 1; i < depth; i++) weight[folder = (i > 1 ? folder : "") part[i] "/"] += $2 / max_bytes + 1 / max_files
      }
      bytes[group[n]] += $2; files[group[n]] += $1 != "free"
    }
    END {
      for (j = 1; j <= n; j++) {
        g = group[j]; rank = bytes[g] / max_bytes + files[g] / max_files; depth = g == j ? 0 : split(path[j], part, "/")
        for (i = 1; i < depth; i++) rank += weight[folder = (i > 1 ? folder : "") part[i] "/"]
        if (!(g in id)) id[g] = j
        print sprintf("%.9f %d %.0f %d ", rank, id[g], bytes[g], files[g]) path[j]
      }
    }' | LC_ALL=C sort -zn | LC_ALL=C awk -v bytes="$1" -v files="$2" 'BEGIN { RS = ORS = "\0" }
    !($2 in fits) && (fits[$2] = $3 <= bytes && $4 <= files) { bytes -= $3; files -= $4 }
    !fits[$2] { print substr($0, length($1 $2 $3 $4) + 5) }' | tac -s '' >>.git/too-large
}

undo_excess() {
  [[ -s .git/too-large ]] || return 0
  git diff-index --cached -z "$base" | LC_ALL=C awk 'BEGIN { RS = ORS = "\0"; while ((getline <".git/too-large") > 0) excess[$0] }
    { before = substr($1, 2) " " $3; getline } $0 in excess { print before "\t" $0 }' | git update-index -z --index-info
}

# The first cut goes by sizes on disk, so that git never reads or copies a huge file. A file that has the size of a deleted one
# may only have moved, and is left to the second cut.
sizes() { sed -z 's,^,./,' | xargs -0 -r stat --printf "$1 %s %n\0" | sed -z 's, \./, ,'; }
# The change is copied here and by the dispatcher, and the disk may be nearly full. One that has no size has no limit.
room=$(($(stat --file-system --format="%b ? %a * %S / 3 : $max_content" .git)))
{
  git diff-index --diff-filter=D "$base" | cut -d' ' -f3 | git cat-file --batch-check='gone %(objectsize)' | tr '\n' '\0'
  git diff-index --diff-filter=D --patch "$base" | sed -n 's/^-size /gone /p' | tr '\n' '\0' # These are pointers to Git LFS.
  git diff-index -z --name-only --diff-filter=MT "$base" | sizes edit
  { git diff-index -z --name-only --diff-filter=A "$base" && git ls-files -z --others --exclude-standard; } | sizes new
} | find_excess $((room < max_content ? room + 1 : max_content)) $((room / 4096 < max_files ? room / 4096 + 1 : max_files))
if [[ -s .git/too-large ]]; then # git add passes over an entry that is assumed to be unchanged.
  sed -z "s/^/100644 $(git hash-object /dev/null)\t/" .git/too-large | git update-index -z --index-info
  git update-index --assume-unchanged -z --stdin <.git/too-large
fi
git add --all
undo_excess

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

# The second cut goes by each file's share of the patch, which lacks the text of deleted files.
change() { git diff-index --cached --find-renames --irreversible-delete "$@" "$base"; }
patch() { change --patch --binary --full-index; }
{ patch && echo 'diff --git '; } | LC_ALL=C grep -ab '^diff --git ' | awk -F: '{ at = $1; sub(/^[0-9]+/, "") }
  $0 != header { if (NR > 1) printf "%.0f%c", at - start, 0; header = $0; start = at }' >.git/shares
change -z --name-status | LC_ALL=C awk 'BEGIN { RS = ORS = "\0" }
  { kind = /^A/ ? "new" : /^(D|R100)/ ? "free" : "edit"; if (/^R/) getline; getline }
  { getline share <".git/shares"; print kind, share, $0 }' |
  find_excess $max_patch $max_files
undo_excess
patch >&3
[[ -s .git/too-large || ! -e .git/staged ]] || mv .git/staged .git/index
