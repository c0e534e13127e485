// Package sandbox runs untrusted commands with no privilege beyond a default Docker container's.
//
// A launch is three processes deep:
//
//	dispatcher ─► supervisor (root, no secrets) ─► launcher (the worker's uid, confined) ═► the command
//
// The supervisor confines the launcher, makes its sockets and outlives everything that it starts.
// The launcher probes its own confinement and only then turns into the command.
package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Policy says what a worker must not reach, and what it may beyond the system's own folders.
type Policy struct {
	Closed   []string // files, folders and sockets that every launch proves closed
	Readable []string
	// MaxLandlockABI caps the Landlock version in use; 0 does without Landlock.
	MaxLandlockABI int
	// AddUsers gives each worker a line in /etc/passwd and /etc/group, without which many tools fail.
	// It is for a container that is thrown away.
	AddUsers bool
}

// Box is one worker's uid, folders and loopback ports.
// It runs one command at a time; what a command leaves on disk is there for the next.
type Box struct {
	policy Policy
	dir    string
	uid    int
	tag    uint8
	place  *Place
}

// The worker owns these folders of its box. The box's own folder stays root's, so it cannot swap them.
const (
	homeFolder = "home"
	tempFolder = "tmp"
	workFolder = "repo"
)

// New makes an empty box.
func New(policy Policy) (*Box, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("the sandbox needs root on Linux to give the worker a uid of its own; " +
			"run the action as a container, with no USER line")
	}
	for _, closed := range policy.Closed {
		if within(SharedTemp, closed) {
			return nil, fmt.Errorf("workers live in %s, but %s is the runner's and must stay closed to them; "+
				"move HOME and the runner's folders", SharedTemp, closed)
		}
	}
	uid, dir, err := claimUID()
	if err != nil {
		return nil, fmt.Errorf("make a sandbox: %w", err)
	}
	box := &Box{policy: policy, dir: dir, uid: uid}
	box.tag, err = claimTag()
	err = errors.Join(err, box.shareWithGroup(dir, 0o750))
	for _, folder := range []string{box.Home(), box.Temp(), box.WorkDir()} {
		err = errors.Join(err, os.Mkdir(folder, 0o700), os.Chown(folder, uid, uid))
	}
	if policy.AddUsers {
		err = errors.Join(err, addUser(uid, box.Home()))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("make a sandbox: %w", err), box.Close())
	}
	return box, nil
}

// Home is the worker's HOME.
func (b *Box) Home() string { return filepath.Join(b.runsAt(), homeFolder) }

// Temp is the worker's TMPDIR.
func (b *Box) Temp() string { return filepath.Join(b.runsAt(), tempFolder) }

// WorkDir is where commands start.
func (b *Box) WorkDir() string { return filepath.Join(b.runsAt(), workFolder) }

// Files is the folder that Give writes to.
func (b *Box) Files() string { return b.dir }

// Give puts a file where the worker can read it and not change it, and returns its path.
func (b *Box) Give(name string, content []byte) (string, error) {
	path := filepath.Join(b.dir, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return "", err
	}
	return path, b.shareWithGroup(path, 0o640)
}

// NewSecretFolder makes a folder in Files that the box owns. Its name cannot be guessed, so that it can be opened to those who know it.
func (b *Box) NewSecretFolder() (string, error) {
	folder := filepath.Join(b.dir, rand.Text())
	return folder, errors.Join(os.Mkdir(folder, 0o700), os.Chown(folder, b.uid, b.uid))
}

// shareWithGroup leaves root as the file's owner, and opens it to the worker's group alone.
func (b *Box) shareWithGroup(path string, mode fs.FileMode) error {
	return errors.Join(os.Chown(path, 0, b.uid), os.Chmod(path, mode))
}

// Close removes the box's files and frees its uid.
func (b *Box) Close() error {
	tagsInUse[b.tag].Store(false)
	return os.RemoveAll(b.dir)
}

// Probed starts the line of the log from which the smoke test learns that a launch has passed its probe.
const Probed = "The sandbox passed its probe on "

// Protections names what confines a worker on this machine.
func (p Policy) Protections() []string {
	files := "files: plain permissions (no Landlock)"
	if abi := p.landlockABI(); abi > 0 {
		files = fmt.Sprintf("files: Landlock ABI %d and plain permissions", abi)
	}
	return []string{
		"its own uid, no groups, no_new_privs",
		files,
		"network: seccomp, only its own loopback servers and the proxies",
		"probed before each launch",
	}
}

func (p Policy) landlockABI() int { return min(p.MaxLandlockABI, kernelLandlockABI()) }
