package testcluster

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"arrayd/internal/cluster/spark"
)

// lightJVM suits a JVM that only passes messages: it starts sooner, and leaves the cores to the tasks.
const lightJVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

// workerHosts differ because Spark speculates only on another host than the slow task's.
var workerHosts = []string{loopback, "localhost"}

// SparkURL returns the Connect server's address, without its token.
func (c *Cluster) SparkURL() string { return "sc://" + loopback + ":" + c.connectPort }

// Client returns a client of the Connect server.
func (c *Cluster) Client(options spark.Options) (*spark.Client, error) {
	address, err := spark.ParseAddress(c.SparkURL() + "/;token=" + c.secret)
	if err != nil {
		return nil, err
	}
	return spark.New(address, options)
}

func (c *Cluster) masterURL() string { return "spark://" + loopback + ":" + c.masterPort }

func (c *Cluster) sparkEnvironment() []string {
	return []string{
		"JAVA_HOME=" + c.programs.javaHome, "SPARK_HOME=" + c.programs.sparkHome,
		"SPARK_CONF_DIR=" + c.dir, "SPARK_LOCAL_DIRS=" + c.path("tmp"),
		"SPARK_LOCAL_IP=" + loopback, "SPARK_LOCAL_HOSTNAME=" + loopback,
		"SPARK_DAEMON_JAVA_OPTS=" + c.daemonOptions,
		fmt.Sprintf("JAVA_TOOL_OPTIONS=-XX:-UsePerfData -Djava.io.tmpdir=%q", c.path("tmp")),
	}
}

func (c *Cluster) configure(settings ...string) error {
	settings = append(settings,
		"spark.master.rest.enabled false",
		"spark.ui.enabled false",
		"spark.driver.host "+loopback,
		"spark.connect.grpc.binding.address "+loopback,
		"spark.connect.grpc.binding.port "+c.connectPort)
	return os.WriteFile(c.path("spark-defaults.conf"), []byte(strings.Join(settings, "\n")), 0o600)
}

func (c *Cluster) launchDaemon(name, class string, args ...string) (*Process, error) {
	args = append([]string{"org.apache.spark.deploy." + class, "--webui-port", c.FreePort()}, args...)
	return c.Launch(name, filepath.Join(c.programs.sparkHome, "bin", "spark-class"), args...)
}

func (c *Cluster) startStandalone(ctx context.Context, settings []string) error {
	c.daemonOptions = lightJVM
	err := c.configure(append(settings, "spark.master "+c.masterURL(), "spark.executor.memory 512m", "spark.executor.extraJavaOptions "+lightJVM)...)
	if err != nil {
		return err
	}
	master, err := c.launchDaemon("master", "master.Master", "--host", loopback, "--port", c.masterPort)
	if err != nil {
		return err
	}
	// Whoever finds no master waits many seconds before trying again.
	if err := master.AwaitLog(ctx, "New state: ALIVE", 1); err != nil {
		return err
	}
	for range workerHosts {
		if err := c.LaunchWorker(); err != nil {
			return err
		}
	}
	if err := c.LaunchConnect(); err != nil {
		return err
	}
	return c.AwaitExecutors(ctx, len(workerHosts))
}

// StartAlone starts only a Connect server, which runs its jobs itself on all cores, and waits for it.
func (c *Cluster) StartAlone(ctx context.Context, settings ...string) error {
	if err := c.configure(append(settings, fmt.Sprintf("spark.master local[%d]", runtime.NumCPU()))...); err != nil {
		return err
	}
	if err := c.LaunchConnect(); err != nil {
		return err
	}
	return c.AwaitExecutors(ctx, 0)
}

// RunPython starts a PySpark script, given its path and arguments, which runs its jobs itself on all cores.
func (c *Cluster) RunPython(settings []string, args ...string) (*Process, error) {
	if err := c.configure(append(settings, fmt.Sprintf("spark.master local[%d]", runtime.NumCPU()), "spark.pyspark.python "+c.programs.python)...); err != nil {
		return nil, err
	}
	return c.Launch("python", filepath.Join(c.programs.sparkHome, "bin", "spark-submit"), args...)
}

// LaunchWorker adds a worker of one core.
func (c *Cluster) LaunchWorker() error {
	n := len(c.Workers)
	name := fmt.Sprint("worker", n)
	worker, err := c.launchDaemon(name, "worker.Worker",
		"--host", workerHosts[n%len(workerHosts)], "--cores", "1", "--memory", "1g", "--work-dir", c.path(name), c.masterURL())
	if err == nil {
		c.Workers = append(c.Workers, worker)
	}
	return err
}

// LaunchConnect starts a Connect server, at the address of any earlier one, with more flags for spark-submit.
func (c *Cluster) LaunchConnect(flags ...string) (err error) {
	c.Connect, err = c.Launch("connect", filepath.Join(c.programs.sparkHome, "bin", "spark-submit"),
		append(flags, "--class", "org.apache.spark.sql.connect.service.SparkConnectServer")...)
	return err
}

// AwaitExecutors waits until the Connect server listens and n executors have joined it since it started.
func (c *Cluster) AwaitExecutors(ctx context.Context, n int) error {
	err := c.Connect.Await(ctx, func() error {
		conn, err := net.Dial("tcp", net.JoinHostPort(loopback, c.connectPort))
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		return err
	}
	return c.Connect.AwaitLog(ctx, "Registered executor", n)
}
