# One scan in four shards. Each leaves its report on a shared volume, for `imagelint merge /reports`.
# Set the image, the prefix and the target, and create the secret `registry-login` (kubernetes.io/dockerconfigjson).
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: imagelint-reports }
spec:
  accessModes: [ReadWriteMany]
  resources: { requests: { storage: 1Gi } }
---
apiVersion: batch/v1
kind: Job
metadata: { name: imagelint-scan }
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 3
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: { runAsUser: 65534, runAsNonRoot: true, fsGroup: 65534 }
      containers:
        - name: scan
          image: registry.example.com/tools/imagelint
          # Findings (status 1) are a result. Only an incomplete shard (status 2) is tried again.
          command: [sh, -c, 'imagelint "$@" -o "json=/reports/$JOB_COMPLETION_INDEX.json"; [ $? -lt 2 ]', sh]
          args: [scan, registry.example.com/ml, --shard, "4", --matrix, --gpu, L4, --driver, "580", --runtime, gke]
          env:
            - { name: DOCKER_CONFIG, value: /login }
            - { name: IMAGELINT_CACHE_DIR, value: /tmp/cache }
            - { name: IMAGELINT_CACHE_REGISTRY, value: registry.example.com/tools/imagelint-cache }
          resources: { requests: { cpu: "2", memory: 512Mi }, limits: { memory: 2Gi } }
          volumeMounts:
            - { name: reports, mountPath: /reports }
            - { name: login, mountPath: /login, readOnly: true }
      volumes:
        - { name: reports, persistentVolumeClaim: { claimName: imagelint-reports } }
        - { name: login, secret: { secretName: registry-login, items: [{ key: .dockerconfigjson, path: config.json }] } }
