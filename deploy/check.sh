#!/usr/bin/env bash
# Has a real kube-apiserver on loopback accept the manifests. Needs etcd, kube-apiserver, kubectl and openssl.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'kill -9 $(jobs -p); wait 2>/dev/null; rm -r "$work"' EXIT
cd "$work"

openssl genrsa -out accounts.key 2048 2>/dev/null
echo 'check,admin,1,system:masters' >tokens.csv
etcd --data-dir etcd --listen-client-urls http://127.0.0.1:23790 --advertise-client-urls http://127.0.0.1:23790 \
    --listen-peer-urls http://127.0.0.1:23800 2>etcd.log &
kube-apiserver --etcd-servers http://127.0.0.1:23790 --bind-address 127.0.0.1 --secure-port 26443 --cert-dir certs \
    --advertise-address 192.0.2.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
    --token-auth-file tokens.csv --service-account-issuer https://localhost \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key 2>apiserver.log &

kubectl=(kubectl --server https://127.0.0.1:26443 --token check --insecure-skip-tls-verify --cache-dir cache)
for _ in $(seq 60); do
    "${kubectl[@]}" get namespace default >/dev/null 2>&1 && break
    sleep 1
done
"${kubectl[@]}" version
"${kubectl[@]}" apply --validate=strict -f "$here/job.yaml" -f "$here/cronjob.yaml"
