# The scan of job.yaml every night, with its volume and secret. Each day's shards go into a folder of their own.
# Every shard ends by merging that folder, so the last one leaves the whole report in /reports/latest.html.
apiVersion: batch/v1
kind: CronJob
metadata: { name: imagelint-scan }
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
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
              command:
                - sh
                - -c
                - |
                  day=/reports/$(date -u +%F) && mkdir -p "$day"
                  imagelint "$@" -o "json=$day/$JOB_COMPLETION_INDEX.json"
                  status=$?
                  flock /reports/lock imagelint merge "$day" -o html=/reports/latest.html > /dev/null 2>&1
                  [ $status -lt 2 ]
                - sh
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
