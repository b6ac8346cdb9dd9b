package testcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"
)

// Programs says where the outside programs are.
type Programs struct{ sparkHome, javaHome, weed, python string }

// OnlyS3 returns the programs of a cluster that has no Spark, given the path of SeaweedFS's weed.
func OnlyS3(weed string) Programs { return Programs{weed: weed} }

// Install finds Spark, SeaweedFS and Java in the user's cache directory, and puts there those that are missing.
func Install(ctx context.Context, progress io.Writer) (Programs, error) {
	prefix, err := environment(ctx, progress, "pyspark=4.1.2", "seaweedfs=4.18")
	if err != nil {
		return Programs{}, err
	}
	homes, err := filepath.Glob(filepath.Join(prefix, "lib", "python3*", "site-packages", "pyspark"))
	if err != nil || len(homes) == 0 {
		return Programs{}, fmt.Errorf("%s has no Spark in it; remove it to install afresh", prefix)
	}
	p := Programs{sparkHome: homes[0], javaHome: systemJava(ctx), weed: filepath.Join(prefix, "bin", "weed"), python: filepath.Join(prefix, "bin", "python")}
	if p.javaHome == "" {
		prefix, err = environment(ctx, progress, "openjdk=17")
		p.javaHome = filepath.Join(prefix, "lib", "jvm")
	}
	return p, err
}

var (
	suitableJava = regexp.MustCompile(`java\.specification\.version = (17|21)\n`)
	javaHome     = regexp.MustCompile(`java\.home = (.*)`)
)

// systemJava returns the home of the Java on the PATH, or "" if there is none that Spark supports.
func systemJava(ctx context.Context) string {
	settings, err := exec.CommandContext(ctx, "java", "-XshowSettings:properties", "-version").CombinedOutput()
	if home := javaHome.FindSubmatch(settings); err == nil && home != nil && suitableJava.Match(settings) {
		return string(home[1])
	}
	return ""
}

// environment returns the folder of a conda environment that has the packages.
func environment(ctx context.Context, progress io.Writer, packages ...string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "arrayd", strings.ReplaceAll(strings.Join(packages, "_"), "=", "-"))
	lock, err := lockFile(prefix + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	finished := filepath.Join(prefix, "finished")
	if _, err := os.Stat(finished); err == nil {
		return prefix, nil
	}
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return "", fmt.Errorf("micromamba is not on the PATH. It is needed once, to install %s from conda-forge into %s",
			strings.Join(packages, " and "), prefix)
	}
	if err := os.RemoveAll(prefix); err != nil { // what an interrupted installation left
		return "", err
	}
	fmt.Fprintf(progress, "installing %s into %s\n", strings.Join(packages, " and "), prefix)
	args := append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, packages...)
	if said, err := exec.CommandContext(ctx, micromamba, args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("micromamba: %w\n%s", err, said)
	}
	return prefix, os.WriteFile(finished, nil, 0o666)
}

// lockFile waits for other runs to close the file.
func lockFile(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
