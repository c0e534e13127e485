package worker

import (
	"context"
	"fmt"
	"io"

	"github.com/org/autoducks-action/internal/sandbox"
)

// The set-up's own uid packs and unpacks, with no network. Root only carries the bytes, so it follows no link that an install
// script made, and the sandbox never touches the cache. The scripts run in the box's folder, which is $box.
const (
	inBoxScript = `export LC_ALL=C
home=${HOME##*/} repo=${PWD##*/} temp=${TMPDIR##*/} shared=${1##*/} box=${1%/*}
cd "$box"
`
	listToolchainsScript = `printf '%s\0' "$shared/tools"`
	// A step may also have added to the toolchains.
	listDependenciesScript = `printf '%s\0' "$home"
(cd "$repo"; git ls-files -z --others --directory; git diff -z --name-only --diff-filter=d "$2") | sed -z "s,^,$repo/,"
find "$shared" ! -type d -cnewer "$temp/toolchains" -print0`

	// packScript adds two lists, of the files and the links that name this box.
	packScript = ` > "$temp/members"
xargs -0 sh -c 'find "$@" -type f -print0' sh < "$temp/members" |
  xargs -0 -r sh -c 'grep -lZF -e "$0" -- "$@" || [ $? = 1 ]' "$box" > "$temp/files"
xargs -0 sh -c 'find "$@" -lname "$0*" -printf "%p\0%l\0"' "$box" < "$temp/members" > "$temp/links"
tar --create --blocking-factor=2048 --null --verbatim-files-from --files-from="$temp/members" "$temp/files" "$temp/links"
touch "$temp/toolchains"`

	// unpackScript puts this box's path in place of the old one's, $2, which is equally long.
	unpackScript = `tar --extract --preserve-permissions --transform="s,^${2##*/},$shared,S" ${3:+"$home" "$temp"}
sed -z "s,^${2##*/},$shared," "$temp/files" | sed -zn "\,^${3:+$home/},p" |
  xargs -0 -r sed -i -e "s,$2,$1,g" -e "s,${2%/*},$box,g" --
while IFS= read -r -d '' link && IFS= read -r -d '' target; do
  link=${link/#${2##*/}/$shared} target=${target/#$2/$1}
  [ ! -L "$link" ] || ln -sfn -- "${target/#${2%/*}/$box}" "$link"
done < "$temp/links"
if [ -n "$3" ]; then
  mkdir "$temp/earlier"
  find "$home" -mindepth 1 -maxdepth 1 -exec mv -t "$temp/earlier" {} +
  for folder in $3; do
    if [ -d "$temp/earlier/$folder" ]; then mkdir -p "$home/$folder"; mv -T "$temp/earlier/$folder" "$home/$folder"; fi
  done
else
  touch "$temp/toolchains"
fi`

	// downloadFolders are where package managers keep, by name and version, what they have fetched.
	downloadFolders = ".npm/_cacache .cache/yarn .yarn/berry/cache .local/share/pnpm/store .cache/pnpm .cache/pip .cache/uv " +
		".cache/pypoetry go/pkg/mod .cargo/registry .cargo/git .m2/repository .bundle/cache .bundle/gems"
)

// pack writes an archive of the paths that the list script prints, given the commit as $2.
func pack(ctx context.Context, s *setup, archive io.Writer, list, commit string) error {
	return runInBox(ctx, s, sandbox.Command{Stdout: archive}, "{ "+list+"\n}"+packScript, commit)
}

// unpack takes an archive that was made with the shared folder at origin.
func unpack(ctx context.Context, s *setup, archive io.Reader, origin, only string) error {
	return runInBox(ctx, s, sandbox.Command{Input: archive}, unpackScript, origin, only)
}

func runInBox(ctx context.Context, s *setup, command sandbox.Command, script string, args ...string) error {
	var complaints tail
	command.Args = append([]string{"bash", "-e", "-o", "pipefail", "-c", inBoxScript + script, "bash", s.shared}, args...)
	command.Stderr = &complaints
	exitCode, err := s.ws.run(ctx, nil, command)
	if err == nil && exitCode != 0 {
		return fmt.Errorf("exit code %d: %s", exitCode, gist(complaints.text(s.options.Redactor)))
	}
	return err
}
