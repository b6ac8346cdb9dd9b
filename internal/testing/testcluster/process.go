package testcluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// Patience bounds every wait. It is long, since a loaded machine starts a JVM slowly.
const Patience = 3 * time.Minute

// Await returns when check returns nil. If that takes too long it returns check's last error.
func Await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for pause := 5 * time.Millisecond; ; pause = min(pause*11/10, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w", err)
		}
	}
}

// Process is a server. It leads a process group, which holds all that it starts.
type Process struct {
	name, log string
	pid       int
	exited    chan struct{}
	killed    bool
}

// Launch starts a program in the cluster's environment, to be killed when the cluster stops.
func (c *Cluster) Launch(name, program string, args ...string) (*Process, error) {
	p := &Process{name: name, log: filepath.Join(c.dir, fmt.Sprintf("%d-%s.log", len(c.processes), name)), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = c.dir, c.environment(), log, log, ownGroup()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.pid, c.processes = cmd.Process.Pid, append(c.processes, p)
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// Log returns what the process has printed.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// Tail returns the end of the log, under the process's name.
func (p *Process) Tail() string {
	lines := slices.DeleteFunc(strings.Split(p.Log(), "\n"), func(line string) bool { return strings.HasPrefix(line, "\tat ") })
	return fmt.Sprintf("--- %s\n%s", p.name, strings.Join(lines[max(0, len(lines)-20):], "\n"))
}

// Await is [Await], but gives up at once if the process ends.
func (p *Process) Await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-p.exited:
			cancel()
		case <-ctx.Done():
		}
	}()
	if err := Await(ctx, check); err != nil {
		return fmt.Errorf("%s: %w\n%s", p.name, err, p.Tail())
	}
	return nil
}

// AwaitLog waits until the process has printed a text so many times.
func (p *Process) AwaitLog(ctx context.Context, text string, times int) error {
	return p.Await(ctx, func() error {
		if n := strings.Count(p.Log(), text); n < times {
			return fmt.Errorf("it has logged %q %d times of %d", text, n, times)
		}
		return nil
	})
}

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal syscall.Signal) { _ = syscall.Kill(p.pid, signal) }

// Kill ends the process and all that it started, as the loss of its machine would.
func (p *Process) Kill() {
	if !p.killed { // afterwards its number may be another's
		_ = syscall.Kill(-p.pid, syscall.SIGKILL)
		p.killed = true
		<-p.exited
	}
}

// members returns the living processes of the group.
func (p *Process) members() ([]procfs.Proc, error) {
	all, err := procfs.AllProcs()
	return slices.DeleteFunc(all, func(proc procfs.Proc) bool {
		stat, err := proc.Stat()
		return err != nil || stat.PGRP != p.pid || stat.State == "Z"
	}), err
}

// CPUTime returns the processor time that the cluster's living processes have used, with that of the children that they have waited for.
func (c *Cluster) CPUTime() (total time.Duration, err error) {
	for _, p := range c.processes {
		members, err := p.members()
		if err != nil {
			return 0, err
		}
		for _, member := range members {
			used, _ := CPUTime(member.PID) // it may have ended
			total += used
		}
	}
	return total, nil
}

// CPUTime returns the processor time of one process, and of the children that it has waited for.
func CPUTime(pid int) (time.Duration, error) {
	const tick = 10 * time.Millisecond // Linux's USER_HZ
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	stat, err := proc.Stat()
	return time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick, err
}

// Tasks returns the ids of the `arrayd task` processes that a worker is running.
func (p *Process) Tasks() (pids []int, err error) {
	members, err := p.members()
	for _, member := range members {
		if args, _ := member.CmdLine(); len(args) > 1 && args[1] == "task" {
			pids = append(pids, member.PID)
		}
	}
	return pids, err
}
