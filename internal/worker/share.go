package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/org/autoducks-action/internal/sandbox"
)

// Workers run the toolchains where they are, and each takes its own copy of the dependencies. The sandboxes do all the moving
// and copying under their own uids, so root never follows a link that an install script made.
const (
	// shareScript moves all that the set-up added to the shared folder, and lists what still names the old place.
	// Single files may be many, so one cp links them all. The tracked files stay behind, to be deleted while the workers run.
	// What stands in a tracked path's way is dropped, as a checkout would drop it.
	shareScript = `export GIT_INDEX_FILE=$TMPDIR/tracked
git read-tree "$4"
git ls-files -z --killed --directory | xargs -0 -r rm -rf --
home=$1/${2##*/} repo=$1/${3##*/}
mkdir "$home" "$repo"
git ls-files -z --others --directory | while IFS= read -r -d '' path; do
  case $path in
  */) chmod u+w "./$path" "./$path/.."; mkdir -p "$repo/$path"; mv -T "./$path" "$repo/$path" ;;
  *) printf '%s\0' "$path" ;;
  esac
done > "$TMPDIR/added"
xargs -0 -r cp -a --link --parents -t "$repo" -- < "$TMPDIR/added"
find "$2" -mindepth 1 -maxdepth 1 -type d -exec chmod u+w {} +
find "$2" -mindepth 1 -maxdepth 1 -exec mv -t "$home" {} +
cd "$1"
chmod 700 "$2" "$3" "$TMPDIR"
chmod -R u+w,a+rX,go-w .
umask 022
LC_ALL=C grep -rlZF -e "$2" -e "$3" "${2##*/}" "${3##*/}" > files || [ $? = 1 ]
find "${2##*/}" "${3##*/}" \( -lname "$2*" -o -lname "$3*" \) -printf '%p\0%l\0' > links`

	// copyScript keeps hard links by copying in one go. Virtual environments, shebangs and links hold absolute paths,
	// and since the paths of all boxes are equally long, these can be replaced even in a binary file.
	copyScript = `home=$HOME repo=$PWD
cd ..
cp -a --reflink=auto "$1/${2##*/}" "$1/${3##*/}" .
LC_ALL=C xargs -0 -r sed -i -e "s,$2,$home,g" -e "s,$3,$repo,g" < "$1/files"
while IFS= read -r -d '' link && IFS= read -r -d '' target; do
  target=${target/#$2/$home}
  ln -sfn -- "${target/#$3/$repo}" "$link"
done < "$1/links"`
)

// makeSharedFolder gives the box a folder whose name cannot be guessed, since every uid that knows it will be able to read it.
func makeSharedFolder(box *sandbox.Box) (string, error) {
	home, err := os.Stat(box.Home())
	if err != nil {
		return "", err
	}
	owner, folder := home.Sys().(*syscall.Stat_t), filepath.Join(box.Files(), rand.Text())
	return folder, errors.Join(os.Mkdir(folder, 0o700), os.Chown(folder, int(owner.Uid), int(owner.Gid)))
}

// share is the last command in the set-up's sandbox. From then on nothing runs under the uid that owns the toolchains.
func (s *setup) share(ctx context.Context, commit string) error {
	box := s.ws.box
	if err := s.ws.step(ctx, "sharing the dependencies", nil, shareScript, s.shared, box.Home(), box.WorkDir(), commit); err != nil {
		return err
	}
	s.ws.trash.add(func() error { return os.RemoveAll(box.WorkDir()) }) // It follows no link.
	return os.Chmod(box.Files(), 0o711)
}

// copyTo fills a box that holds nothing, or only the base commit's files.
func (s *setup) copyTo(ctx context.Context, ws *workspace) error {
	return ws.step(ctx, "copying the dependencies", nil, copyScript, s.shared, s.ws.box.Home(), s.ws.box.WorkDir())
}
