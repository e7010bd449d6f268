package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/test/testtools"
)

// podRunner stands in for a scheduler and a kubelet. It runs the command of each Pod's first container
// as a process, and ends it with SIGTERM and, after the grace period, SIGKILL for all that it started.
// Volumes are directories, to which it redirects the paths in the container's variables.
type podRunner struct {
	t    *testing.T
	core corev1client.CoreV1Interface
	// image is the environment that an image would supply.
	image []string
	dir   string
	log   *operatortest.Log

	mu        sync.Mutex
	processes map[string]*podProcess
}

type podProcess struct {
	pid        int
	exited     chan struct{}
	terminated bool
	killed     bool
}

// runPods starts the real controller manager, which makes Pods of Deployments, and a podRunner for those.
func runPods(s *shell) *podRunner {
	t, kubeconfig := s.t, s.getenv("KUBECONFIG")
	operatortest.StartProcess(t, []string{
		testtools.Program(t, "kube-controller-manager"), "--kubeconfig=" + kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--controllers=deployment-controller,replicaset-controller,garbage-collector-controller",
	})
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	config.QPS = -1
	r := &podRunner{
		t: t, core: corev1client.NewForConfigOrDie(config), image: bareShell(t).env, dir: t.TempDir(),
		log: operatortest.NewLog(t, "Pod"), processes: map[string]*podProcess{},
	}
	var loop sync.WaitGroup
	loop.Go(func() { wait.UntilWithContext(t.Context(), r.sync, 5*runnertest.Tick) })
	t.Cleanup(func() {
		loop.Wait()
		for _, p := range r.processes {
			if !p.gone() {
				runnertest.Kill(runnertest.Tree(t, p.pid)...)
				<-p.exited
			}
		}
	})
	return r
}

func (r *podRunner) pods() corev1client.PodInterface { return r.core.Pods(metav1.NamespaceDefault) }

func (r *podRunner) sync(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	list, err := r.pods().List(ctx, metav1.ListOptions{})
	for _, pod := range list.Items {
		err = errors.Join(err, r.syncPod(ctx, &pod))
	}
	if err != nil && ctx.Err() == nil {
		r.t.Log("Pod runner:", err)
	}
}

func (r *podRunner) syncPod(ctx context.Context, pod *corev1.Pod) error {
	p := r.processes[pod.Name]
	switch leaving := pod.DeletionTimestamp != nil; {
	case leaving && (p == nil || p.gone()):
		return r.pods().Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
	case leaving && !p.terminated:
		p.terminated = true
		return syscall.Kill(p.pid, syscall.SIGTERM)
	case leaving && time.Now().After(pod.DeletionTimestamp.Time):
		p.killed = true
		runnertest.Kill(runnertest.Tree(r.t, p.pid)...)
	case leaving:
	case pod.Spec.NodeName == "":
		// The API server grants no grace period to a Pod without a node.
		return r.pods().Bind(ctx, &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: "test"}},
			metav1.CreateOptions{})
	case p == nil || p.gone():
		if err := r.start(ctx, pod); err != nil {
			return err
		}
		const ready = `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": ` +
			`"2020-01-01T00:00:00Z"}]}}`
		_, err := r.pods().Patch(ctx, pod.Name, types.MergePatchType, []byte(ready), metav1.PatchOptions{}, "status")
		return err
	}
	return nil
}

func (p *podProcess) gone() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (r *podRunner) start(ctx context.Context, pod *corev1.Pod) error {
	container, root := pod.Spec.Containers[0], filepath.Join(r.dir, pod.Name)
	if err := r.mount(ctx, pod, root); err != nil {
		return err
	}
	cmd := exec.Command("env", slices.Concat(container.Command, container.Args)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = slices.Clone(r.image), r.log, r.log
	for _, v := range container.Env {
		switch from := v.ValueFrom; {
		case from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.name":
			v.Value = pod.Name
		case from != nil:
			secret, err := r.core.Secrets(pod.Namespace).Get(ctx, from.SecretKeyRef.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			v.Value = string(secret.Data[from.SecretKeyRef.Key])
		default:
			v.Value = relocate(v.Value, container.VolumeMounts, root)
		}
		cmd.Env = append(cmd.Env, v.Name+"="+v.Value)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p := &podProcess{pid: cmd.Process.Pid, exited: make(chan struct{})}
	r.processes[pod.Name] = p
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	return nil
}

// relocate redirects those paths of a list that are in a volume.
func relocate(list string, mounts []corev1.VolumeMount, root string) string {
	paths := strings.Split(list, ",")
	for i, path := range paths {
		if slices.ContainsFunc(mounts, func(m corev1.VolumeMount) bool { return strings.HasPrefix(path, m.MountPath) }) {
			paths[i] = filepath.Join(root, path)
		}
	}
	return strings.Join(paths, ",")
}

func (r *podRunner) mount(ctx context.Context, pod *corev1.Pod, root string) error {
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		dir := filepath.Join(root, mount.MountPath)
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if volume.ConfigMap == nil {
			continue
		}
		configMap, err := r.core.ConfigMaps(pod.Namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for name, content := range configMap.Data {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// find returns the Pod that an engine runs in, and what has been done to it.
func (r *podRunner) find(enginePID int) (name string, state func() podProcess) {
	agent := runnertest.Parent(r.t, runnertest.Parent(r.t, enginePID))
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, p := range r.processes {
		if p.pid == agent {
			return name, func() podProcess {
				r.mu.Lock()
				defer r.mu.Unlock()
				return *p
			}
		}
	}
	require.FailNow(r.t, "the engine does not run in a Pod")
	return "", nil
}
