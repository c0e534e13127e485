package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// ErrRefused says that the machine, and not the command, is at fault.
var ErrRefused = errors.New("the sandbox refused to start the worker")

// Command is a program to run in a box. Env is its whole environment.
type Command struct {
	Args           []string
	Env            []string
	Stdin          io.Reader // may be nil
	Stdout, Stderr io.Writer
	Readable       []string // beyond the policy's
	// OpenTmp lets it use /tmp, where it may meet what another box's command is writing. What it leaves there is removed.
	OpenTmp bool
	// ListsAll lets it list each folder that plain permissions allow, unless that would open a closed one.
	ListsAll bool
	// OnFullDisk is told when the command has left the disk full, and has lost its temporary files for that. It may be nil.
	OnFullDisk func()
}

// launch is what the supervisor and the launcher are told.
type launch struct {
	Args, Env          []string
	Dir                string
	UID                int
	Tag                uint8
	Dispatcher         int
	LandlockABI        int
	Readable, Writable []string
	Closed             []string
	ListsAll           bool
}

// The supervisor and the launcher are this same binary, started under another name.
const (
	self           = "/proc/self/exe"
	supervisorName = "autoducks-supervisor"
	launcherName   = "autoducks-launcher"
	ordersFD       = 3 // carries the launch; the supervisor takes its end as the order to kill
	refusalsFD     = 4 // carries why the command was not started; the command never has it
)

// Run starts the command and returns its exit code once it and everything that it started have ended.
// When ctx ends, or this process does, they are killed.
func (b *Box) Run(ctx context.Context, command Command) (exitCode int, err error) {
	leave, err := b.enter(ctx)
	if err != nil {
		return 0, err
	}
	release := reserveDisk()
	exitCode, err = b.run(ctx, command)
	wasFull := release()
	if stuck := leave(); stuck != nil {
		return 0, errors.Join(err, fmt.Errorf("move the sandbox back: %w", stuck))
	}
	if wasFull {
		b.emptyTemp()
		if command.OnFullDisk != nil {
			command.OnFullDisk()
		}
	}
	return exitCode, err
}

func (b *Box) run(ctx context.Context, command Command) (exitCode int, err error) {
	ordersOut, orders, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer orders.Close()
	defer ordersOut.Close()
	refusals, refusalsIn, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer refusals.Close()
	defer refusalsIn.Close()

	supervisor := exec.CommandContext(ctx, self)
	supervisor.Args, supervisor.Env = []string{supervisorName}, []string{}
	supervisor.Stdin, supervisor.Stdout, supervisor.Stderr = pipedFrom(command.Stdin), piped(command.Stdout), piped(command.Stderr)
	supervisor.ExtraFiles = []*os.File{ordersOut, refusalsIn}
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // A signal to our group must not end it before its worker.
	supervisor.Cancel, supervisor.WaitDelay = orders.Close, 30*time.Second
	if err := supervisor.Start(); err != nil {
		return 0, errors.Join(context.Cause(ctx), fmt.Errorf("start the sandbox: %w", err))
	}
	sendErr := errors.Join(ordersOut.Close(), refusalsIn.Close(), json.NewEncoder(orders).Encode(b.launchOf(command)))
	refusal, readErr := io.ReadAll(refusals)
	killAll(b.uid) // The supervisor has ended. If it was killed itself, its worker still holds our pipes.
	waitErr := supervisor.Wait()
	if command.OpenTmp {
		sweepTmp(b.uid)
	}
	if _, exited := errors.AsType[*exec.ExitError](waitErr); exited {
		waitErr = nil
	}
	switch {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case len(refusal) > 0:
		return 0, fmt.Errorf("%w: %s", ErrRefused, refusal)
	}
	return supervisor.ProcessState.ExitCode(), errors.Join(sendErr, readErr, waitErr)
}

func (b *Box) launchOf(command Command) launch {
	writable := []string{b.dir, "/dev"}
	if command.OpenTmp {
		writable = append(writable, systemTmp)
	}
	return launch{
		Args: command.Args, Env: command.Env, Dir: b.WorkDir(), UID: b.uid, Tag: b.tag,
		Dispatcher: os.Getpid(), LandlockABI: b.policy.landlockABI(), Closed: b.policy.Closed,
		Readable: apartFrom(b.policy.Closed, slices.Concat(systemFolders(), b.policy.Readable, command.Readable)),
		Writable: apartFrom(b.policy.Closed, writable),
		ListsAll: command.ListsAll && !slices.ContainsFunc(b.policy.Closed, anyoneCanEnter),
	}
}

// piped hides a file from os/exec, which would otherwise hand the worker our own descriptor.
func piped(w io.Writer) io.Writer {
	if w == nil {
		w = io.Discard
	}
	return &struct{ io.Writer }{w}
}

// pipedFrom does for standard input what piped does for the outputs.
func pipedFrom(r io.Reader) io.Reader {
	if r == nil {
		return strings.NewReader("")
	}
	return struct{ io.Reader }{r}
}
