#!/bin/sh
# Applies the example to a throwaway cluster, shows its outputs and destroys it. "make demo" runs this
# with loam, kubectl, etcd, kube-apiserver and tofu on PATH.
set -eu
example=$(cd "$(dirname "$0")" && pwd)
dir=$(mktemp -d)

finish() {
  status=$?
  trap - EXIT
  kill "$dev" 2>/dev/null || true
  wait "$dev" || true
  if [ "$status" = 0 ]; then rm -rf "$dir"; else echo "The demo failed. The logs are in $dir/logs." >&2; fi
  exit "$status"
}

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

loam dev --dir "$dir" &
dev=$!
trap finish EXIT
trap 'exit 130' INT TERM
until [ -e "$dir/env" ]; do
  kill -0 "$dev" 2>/dev/null
  sleep 0.2
done
. "$dir/env"
export KUBECACHEDIR="$dir/kubectl-cache"

cp -R "$example/module" "$dir/demo/module"
sed -e "s|@SOURCE@|$dir/demo/module|" -e "s|@FILE@|$dir/demo/hello.txt|" "$example/manifests.yaml" >"$dir/hello.yaml"
show kubectl apply -f "$dir/hello.yaml"
show kubectl wait --for=condition=Ready module/hello --timeout=3m || {
  kubectl describe module/hello
  exit 1
}
show kubectl get workspaces,modules
show kubectl get configmap hello-module-outputs -o 'jsonpath={.data}{"\n"}'
show kubectl describe secret hello-module-outputs
show cat "$dir/demo/hello.txt"
echo
show kubectl delete module/hello workspace/hello --timeout=3m
test ! -e "$dir/demo/hello.txt"
printf '\nThe file is gone again. To keep an environment running, see docs/dev.md.\n'
