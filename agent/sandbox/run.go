package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Command is a program to run in a box. Env is its whole environment.
type Command struct {
	Args           []string
	Env            []string
	Stdin          []byte
	Stdout, Stderr io.Writer
}

// launch is what the warden and the launcher are told.
type launch struct {
	Args, Env          []string
	Dir                string
	UID                int
	Tag                uint8
	Dispatcher         int
	LandlockABI        int
	Readable, Writable []string
	Closed             []string
}

// The warden and the launcher are this same binary, started under another name.
const (
	self         = "/proc/self/exe"
	wardenName   = "autoducks-warden"
	launcherName = "autoducks-launcher"
	ordersFD     = 3 // carries the launch; the warden takes its end as the order to kill
	refusalsFD   = 4 // carries why the command was not started; the command never has it
)

// Run starts the command and returns its exit code once it and everything that it started have ended.
// When ctx ends, or this process does, they are killed.
func (b *Box) Run(ctx context.Context, command Command) (exitCode int, err error) {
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

	warden := exec.CommandContext(ctx, self)
	warden.Args, warden.Env = []string{wardenName}, []string{}
	warden.Stdin, warden.Stdout, warden.Stderr = bytes.NewReader(command.Stdin), piped(command.Stdout), piped(command.Stderr)
	warden.ExtraFiles = []*os.File{ordersOut, refusalsIn}
	warden.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // A signal to our group must not end it before its worker.
	warden.Cancel, warden.WaitDelay = orders.Close, 30*time.Second
	if err := warden.Start(); err != nil {
		return 0, errors.Join(context.Cause(ctx), fmt.Errorf("start the sandbox: %w", err))
	}
	sendErr := errors.Join(ordersOut.Close(), refusalsIn.Close(), json.NewEncoder(orders).Encode(b.launchOf(command)))
	refusal, readErr := io.ReadAll(refusals)
	killAll(b.uid) // The warden has ended. If it was killed itself, its worker still holds our pipes.
	waitErr := warden.Wait()
	if _, exited := errors.AsType[*exec.ExitError](waitErr); exited {
		waitErr = nil
	}
	switch {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case len(refusal) > 0:
		return 0, fmt.Errorf("the sandbox refused to start the worker: %s", refusal)
	}
	return warden.ProcessState.ExitCode(), errors.Join(sendErr, readErr, waitErr)
}

func (b *Box) launchOf(command Command) launch {
	return launch{
		Args: command.Args, Env: command.Env, Dir: b.WorkDir(), UID: b.uid, Tag: b.tag,
		Dispatcher: os.Getpid(), LandlockABI: b.policy.landlockABI(), Closed: b.policy.Closed,
		Readable: apartFrom(b.policy.Closed, append(systemFolders(), b.policy.Readable...)),
		Writable: apartFrom(b.policy.Closed, []string{b.dir, "/dev"}),
	}
}

// piped hides a file from os/exec, which would otherwise hand the worker our own descriptor.
func piped(w io.Writer) io.Writer {
	if w == nil {
		w = io.Discard
	}
	return &struct{ io.Writer }{w}
}
